"""What the user does about this machine's registration. Every server start imports this."""

import os
from typing import TYPE_CHECKING, Annotated

from msgspec import Meta

from memoryguard_hooks import Context, MemoryGuardError, operation
from memoryguard_hooks.storage.tables import Row, new_id, timestamp
from memoryguard_hooks.system.errors import tolerated
from memoryguard_hooks.system.extras import extra_missing

from ..operations import exposed_as, open_access, open_registration
from ..scopes import checked, offered

if TYPE_CHECKING:
    from .registration import Registration


def _required(file: "Registration") -> Row:
    if found := file.read():
        return found
    raise MemoryGuardError("not_registered", "This machine has no relay. See `memoryguard portal register`.")


def _ask(registration: Row, method: str, credential: str, offer: Row | None = None) -> Row:
    import httpx2

    from .protocol import DEVICE_PATH, is_plain

    relay, headers = registration["relay"], {"Authorization": f"Bearer {credential}"}
    try:
        response = httpx2.request(
            method,
            relay + DEVICE_PATH,
            json=offer,
            headers=headers,
            timeout=10,
            trust_env=not is_plain(relay),
        )
    except (httpx2.HTTPError, httpx2.InvalidURL) as error:
        raise MemoryGuardError("relay_unreachable", f"{relay} cannot be reached ({error}).") from None
    try:
        answer = dict(response.json())
    except (ValueError, TypeError):
        answer = {}
    if response.status_code == 200 and ("link" if offer else "account") in answer:
        return answer
    if offer and response.status_code in (400, 421, 429) and "error_description" in answer:
        raise MemoryGuardError("relay_refused", f"The relay refused: {answer['error_description']}")
    raise MemoryGuardError("relay_unreachable", f"No relay answers at {relay} (HTTP {response.status_code}).")


def _unregister(file: "Registration", force: bool = False) -> Row:
    from .registration import credential, keeper

    found = file.write(_required(file) | {"paused": True})
    revoked = True
    try:
        if found["expires_at"] > timestamp():
            _ask(found, "DELETE", credential(found))
    except MemoryGuardError as error:
        if not force:
            kept = "The registration is kept, and paused. Run `memoryguard portal unregister` again later."
            raise MemoryGuardError(error.code, f"{error} {kept}") from None
        revoked = False
    left = ""
    try:
        keeper(found).remove()
    except MemoryGuardError as error:
        if not force:
            raise
        left = str(error)
    file.delete()
    return {"relay": found["relay"], "revoked": revoked, "credential_left": left}


def _make_way(file: "Registration") -> None:
    """A registration that was never confirmed, or is over, needs no unregistering by hand."""
    from .registration import credential

    if not (earlier := file.read()):
        return
    over = earlier["expires_at"] <= timestamp()
    with tolerated("relay_unreachable"):
        over = over or not _ask(earlier, "GET", credential(earlier))["account"]
    if not over:
        raise MemoryGuardError(
            "already_registered",
            f"This machine is registered at {earlier['relay']}. `memoryguard portal unregister` ends that, "
            "with all of its grants.",
        )
    _unregister(file)


@operation("portal", changes=True, operator=True)
def portal_register(
    context: Context,
    *,
    url: str,
    project: str | None = None,
    scopes: list[str] | None = None,
    group: str | None = None,
    name: Annotated[str, Meta(min_length=1, max_length=80)] | None = None,
    days: Annotated[int, Meta(ge=1, le=30)] = 30,
    credential_file: str | None = None,
) -> Row:
    """Offer a project to a relay, and give the link at which its owner confirms that. It exposes nothing.
    The scopes and group are by default those of the project's exposure."""
    import platform
    from contextlib import ExitStack
    from importlib.util import find_spec

    from .protocol import LINK_SECONDS, origin_of
    from .registration import keeper, new_credential

    if not find_spec("websockets"):
        raise extra_missing("relay")
    relay, place = origin_of(url), exposed_as(context, project, group)
    with open_access(context) as access:
        access.url()
        exposure = access.one("exposures", "project_ref = ?", place["project_ref"])
    usual = exposure or place | {"scopes": ["knowledge:read"]}
    offer = {key: place[key] for key in ("project_ref", "project")}
    offer |= {"share_group_id": group or usual["share_group_id"], "name": name or platform.node() or "Device"}
    offer["scopes"] = checked(scopes or usual["scopes"], offered(context))
    path = credential_file and os.path.abspath(os.path.expanduser(credential_file))
    made = offer | {"relay": relay, "revision": new_id("r"), "era": "", "credential_file": path}
    made["expires_at"] = timestamp(days * 86_400)
    file = open_registration(context)
    with file.locked(), ExitStack() as undo:
        _make_way(file)
        if path and os.path.lexists(path):
            raise MemoryGuardError("file_exists", f"{path} already exists. Choose a new path.")
        file.write(made | {"paused": True})  # First, so that no credential is ever kept without a trace.
        undo.callback(file.delete)
        try:
            credential = new_credential(made)
        except MemoryGuardError as error:
            choice = "Nothing was registered. To keep the credential in a file, pass --credential-file PATH."
            raise MemoryGuardError(error.code, f"{error} {choice}") from None
        undo.callback(keeper(made).remove)
        link = _ask(made, "POST", credential, offer | {"days": days})["link"]
        file.write(made | {"paused": False})
        undo.pop_all()
    return made | {"link": link, "link_expires_at": timestamp(LINK_SECONDS), "url": f"{relay}/mcp"}


@operation("portal", changes=True, operator=True)
def portal_unregister(context: Context, *, force: bool = False) -> Row:
    """Have the relay revoke this device and its grants, then delete the credential. If the relay cannot be
    reached the registration stays, paused, unless force is given."""
    file = open_registration(context)
    with file.locked():
        return _unregister(file, force)


def _set_paused(context: Context, paused: bool) -> Row:
    file = open_registration(context)
    with file.locked():
        return {"relay": file.write(_required(file) | {"paused": paused})["relay"], "paused": paused}


@operation("portal", changes=True, operator=True)
def portal_pause(context: Context) -> Row:
    """Answer nothing that comes through the relay until portal_resume, across restarts too."""
    return _set_paused(context, True)


@operation("portal", changes=True, operator=True)
def portal_resume(context: Context) -> Row:
    """Connect to the relay again. Its grants work as before."""
    return _set_paused(context, False)
