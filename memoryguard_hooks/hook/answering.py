"""Answering one event of a host, before its deadline.

This is the door where failing closed is decided. Hosts read exit code 2 as a block, so it is used
only to deny a guarded call when no provider could be loaded to say so in JSON.
"""

from __future__ import annotations

import _thread
import json
import os
import sys
import time
from codecs import BOM_UTF8
from collections.abc import Callable

from ..hosts.events import Event, EventKind, Reply
from ..hosts.launcher import PROBE_VARIABLE, note_arrival
from ..system import platforms
from ..system.errors import MemoryGuardError, explained, log_error
from ..system.hints import TYPE_CHECKING, choices
from ..system.home import data_directory
from ..system.settings import MODE, Settings
from ..system.streams import claim_stdout
from ..text.framing import inert

if TYPE_CHECKING:
    from typing import NoReturn

    from ..app import App
    from ..hosts.provider import Provider

MAX_PAYLOAD = 32 * 2**20
# We answer well before the host's timeout, which some hosts treat as permission.
DEADLINE = 8
# How long a `remember:` waits for other writers. The rest is for starting, judging and answering.
SAVING_PATIENCE = DEADLINE - 2.5


def answer() -> None:
    if len(sys.argv) == 3:
        # A host that borrows another's hooks can drop their arguments. It has its own provider.
        _read_payload()
        print("{}")
        return
    kinds: dict[str, EventKind] = {kind: kind for kind in choices(EventKind)}
    if len(sys.argv) != 4 or sys.argv[3] not in kinds:
        sys.exit("memoryguard-hook is run by hosts. Run `memoryguard setup` to set them up.")
    Hook(data_directory(sys.argv[1]), sys.argv[2], kinds[sys.argv[3]]).run()


class Hook:
    def __init__(self, home: str, name: str, kind: EventKind) -> None:
        self.home, self.name, self.kind = home, name, kind
        self.probe = PROBE_VARIABLE in os.environ
        self.mode = MODE.default
        self.provider: Provider | None = None
        self.event: Event | None = None
        self.output = claim_stdout()
        self.answering = _thread.allocate_lock()

    def run(self) -> NoReturn:
        _thread.start_new_thread(self._watch_the_clock, ())
        try:
            self._answer(self._handle())
        except (Exception, SystemExit) as error:  # noqa: BLE001 - the door
            self._fail(error)

    def _handle(self) -> Reply:
        settings = Settings(self.home)
        self.mode = settings[MODE]  # First, so that a pause holds whatever else is broken.

        # Only now: whatever fails to load is answered for like any other failure.
        from ..app import App

        app = App(self.home, settings=settings)
        self.provider = app.plugins.provider(self.name)
        payload = _read_payload()
        # With no provider, its plugin was uninstalled or switched off.
        if not self.provider or self.mode == "paused":
            return Reply()
        self.event = self._decode(self.provider, payload)
        if not self.event:
            self._exit(0, json.dumps(self.provider.encode(self.kind, Reply()) or {}) + "\n", "")
        if settings.error:
            raise settings.error
        return self._dispatch(app, self.provider, self.event)

    def _dispatch(self, app: App, provider: Provider, event: Event) -> Reply:
        from ..lifecycle.handlers import handle
        from ..memory.checkouts import followed_into, workspace
        from ..memory.context import Caller, Context

        if not self.probe:
            note_arrival(self.home, provider)
        door = "native_memory" if event.kind == "guard" else event.kind
        caller = Caller(provider.name, door, provider.name, event.session, event.subagent, event.tool_use_id)
        # A host can enter a worktree, or edit in one, while its launch folder stays.
        acts_in = os.path.join(event.cwd, event.writes[0].path) if event.writes else event.cwd
        folder = workspace(followed_into(event.launch_folder, acts_in), event.cwd)
        patience = SAVING_PATIENCE if event.kind == "prompt" else 2.0
        with Context(
            app, caller, folder, settings=app.settings, patience=patience, probe=self.probe
        ) as context:
            return handle(context, provider, event)

    def _decode(self, provider: Provider, data: bytes) -> Event | None:
        try:
            if len(data) > MAX_PAYLOAD:
                raise ValueError(f"it is over {MAX_PAYLOAD >> 20} MiB")
            if not data.strip():
                raise ValueError("it is empty")
            # The codec utf-8-sig would be one more import.
            text = data.removeprefix(BOM_UTF8).decode(errors="replace")
            if provider.pipes_through_powershell and platforms.is_windows() and not text.isascii():
                from ..text.code_pages import restored

                text = restored(text, platforms.ANSI)
            payload = json.loads(text)
            if not isinstance(payload, dict):
                raise ValueError("it is not a JSON object")
            return provider.decode(self.kind, payload)
        except (ValueError, RecursionError) as error:
            raise MemoryGuardError(
                "payload_invalid",
                f"The payload from {provider.title} cannot be read ({error}). Try again, in smaller parts if "
                "it was large; if that fails too, upgrade MemoryGuard and run `memoryguard doctor`.",
            ) from error

    def _watch_the_clock(self) -> None:
        time.sleep(DEADLINE)
        self._fail(MemoryGuardError("timeout", f"The hook took over {DEADLINE} s. Run `memoryguard doctor`."))

    def _fail(self, error: BaseException) -> NoReturn:
        where = f"the {self.name} {self.kind} hook"
        if isinstance(error, MemoryGuardError) and not self.probe:
            log_error(self.home, where, error)
        cause = inert(str(explained(error, self.home, where)))
        reply = Reply()
        if self.kind == "guard" and self.mode == "enforce" and not self._only_diagnoses():
            reply = Reply(
                deny=f"MemoryGuard denied this call because it cannot check it. {cause} Tell the user: "
                "`memoryguard doctor` shows what is wrong, and `memoryguard hooks mode observe`, run in "
                "their own terminal, lets them work on meanwhile."
            )
        elif self.kind in ("session", "subagent", "prompt") and self.mode != "paused":
            warning = f"[MemoryGuard] Mandatory rules are missing and memory is not working. {cause}"
            reply = Reply(context=warning, notice=warning)
        if self.probe:
            self._exit(1, "", cause)
        try:
            self._answer(reply)
        except Exception:  # noqa: BLE001 - without a provider's JSON, the exit code has to say it
            self._exit(2 if reply.deny else 1 if reply.notice else 0, "{}\n", reply.deny or reply.notice)

    def _only_diagnoses(self) -> bool:
        try:
            from ..lifecycle.own_commands import only_diagnoses

            return self.event is not None and only_diagnoses(self.event)
        except Exception:  # noqa: BLE001 - already failing: what cannot be read is not let through
            return False

    def _answer(self, reply: Reply) -> NoReturn:
        if not self.provider and any(reply):
            raise LookupError("no provider is loaded")
        encoded = self.provider.encode(self.kind, reply) if self.provider else {}
        self._exit(0, "" if encoded is None else json.dumps(encoded) + "\n", "", reply.sent)

    def _exit(
        self, code: int, output: str, complaint: str, sent: Callable[[], None] | None = None
    ) -> NoReturn:
        self.answering.acquire()  # Never released: the work and the clock must not both answer.
        try:
            self.output.write(output.encode())
            self.output.flush()
            os.write(2, complaint.encode(errors="replace"))
            if sent:
                sent()
        finally:
            # Everything is committed and closed, and the interpreter's own shutdown costs a tenth of a hook.
            os._exit(code)


def _read_payload() -> bytes:
    """Read to the end even past the limit: a host may count a broken pipe as a failure."""
    data = sys.stdin.buffer.read(MAX_PAYLOAD + 1)
    while sys.stdin.buffer.read(2**20):
        pass
    return data
