"""Serving a web application to this machine alone."""

import socket
import threading
from typing import Any

import uvicorn

from .errors import MemoryGuardError

HOST = "127.0.0.1"


def listen(port: int) -> socket.socket:
    """Port 0 is any free one."""
    try:
        listener = socket.create_server((HOST, port))
    except OSError as error:
        raise MemoryGuardError(
            "port_unavailable", f"Port {port} cannot be used ({error.strerror}). Pass another --port."
        ) from error
    # Otherwise a small answer waits 40 ms behind its headers. Connections inherit this.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def web_server(application: Any) -> uvicorn.Server:
    """It keeps no access log, since an address can hold a token."""
    config = uvicorn.Config(
        application,
        log_config=None,
        access_log=False,
        proxy_headers=False,
        server_header=False,
        ws="none",
        timeout_graceful_shutdown=2,
    )
    return uvicorn.Server(config)


def wait_for(thread: threading.Thread) -> None:
    while thread.is_alive():
        thread.join(1)  # On Windows, Ctrl+C does not end an endless wait.
