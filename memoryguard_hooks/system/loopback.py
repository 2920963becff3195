"""Serving a web application to this machine alone."""

import socket
import threading
from typing import Any

import uvicorn

from .errors import MemoryGuardError

HOST = "127.0.0.1"


def listen(port: int, host: str = HOST) -> socket.socket:
    """Port 0 is any free one."""
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
        )
    except OSError as error:
        raise MemoryGuardError(
            "port_unavailable", f"Port {port} cannot be used ({error.strerror}). Pass another --port."
        ) from error
    # Otherwise a small answer waits 40 ms behind its headers. Connections inherit this.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def web_server(application: Any, **options: Any) -> uvicorn.Server:
    """It keeps no access log, since an address can hold a token. `options` are uvicorn's."""
    options = {"proxy_headers": False, "ws": "none", "timeout_graceful_shutdown": 2, **options}
    config = uvicorn.Config(application, log_config=None, access_log=False, server_header=False, **options)
    return uvicorn.Server(config)


def wait_for(thread: threading.Thread) -> None:
    while thread.is_alive():
        thread.join(1)  # On Windows, Ctrl+C does not end an endless wait.
