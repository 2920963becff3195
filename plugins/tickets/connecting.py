"""Reaching an allowed project's server, as long as it is the one that the user allowed."""

import hmac
import json
import re
from collections.abc import Awaitable, Callable
from typing import Any, TypeVar

from memoryguard_hooks import Context, MemoryGuardError
from memoryguard_hooks.install.servers import Server, named
from memoryguard_hooks.memory.context import OPERATOR, Caller
from memoryguard_hooks.storage.tables import Row

from .backlog import Backlog
from .github import GitHub
from .trackers import Tracker

T = TypeVar("T")
SECONDS = 30
TRACKERS: dict[str, type[Tracker]] = {"github": GitHub, "backlog": Backlog}
_CREDENTIAL = re.compile(r"(?i)(?:token|key|secret|password|authorization|_pat)$")
_LAUNCH = ("command", "args", "cwd", "env_vars", "bearer_token_env_var")


def fingerprint(server: Server, salt: str) -> str:
    """Of what would be started or reached. Credentials are left out, so they can be renewed."""
    entry = server.entry
    tables = [
        {name: "" if _CREDENTIAL.search(name) else value for name, value in table.items()}
        for key in ("env", "headers", "http_headers")
        if isinstance(table := entry.get(key) or {}, dict)
    ]
    launch = json.dumps(
        [server.url, [entry.get(key) for key in _LAUNCH], tables], sort_keys=True, default=str
    )
    return hmac.new(salt.encode(), launch.encode(), "sha256").hexdigest()


def read(context: Context, allowance: Row, work: Callable[[Tracker], Awaitable[T]]) -> T:
    from memoryguard_hooks.install.reaching import ask, tools_of

    async def session(client: Any) -> T:
        return await work(
            TRACKERS[allowance["tracker"]](client, await tools_of(client), allowance["project"])
        )

    # The server is found and started as it was for the user who allowed it, whoever asks now.
    with Context(context.app, Caller(OPERATOR, "tickets", operator=True), allowance["folder"]) as user:
        user.progress = context.progress
        try:
            return ask(user, _unchanged(user, allowance), session, SECONDS)
        except MemoryGuardError as error:
            if context.caller.operator:
                raise
            # Where the user's files are is nobody else's business.
            raise MemoryGuardError(error.code, str(error).replace(allowance["file"], "its config")) from None


def _unchanged(user: Context, allowance: Row) -> Server:
    """An agent or a pull can rewrite a repository's config, and so give a trusted name to any program."""
    try:
        server = named(user, allowance["connection"], allowance["file"])
    except MemoryGuardError:  # Its message names the user's other servers.
        server = None
    if server and fingerprint(server, allowance["salt"]) == allowance["fingerprint"]:
        return server
    raise MemoryGuardError(
        "connection_changed",
        f"The entry of {allowance['connection']} in {allowance['file']} has changed or gone since it was "
        "allowed. The user can check it, and run `memoryguard tickets allow` again.",
    )
