"""What the user does about the portal. Every server start imports this, so the rest loads on use."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated

from msgspec import Meta

from memoryguard_hooks import Context, MemoryGuardError, operation
from memoryguard_hooks.memory.linked import Projects
from memoryguard_hooks.operations.arguments import Limit, Offset, page
from memoryguard_hooks.storage.tables import Row
from memoryguard_hooks.system.errors import tolerated

from .scopes import checked, offered

if TYPE_CHECKING:
    from .access import Access
    from .relay.registration import Registration

MAX_MINUTES = 480


def open_access(context: Context) -> "Access":
    from .access import Access

    return Access(context.home)


def open_registration(context: Context) -> "Registration":
    from .relay.registration import Registration

    return Registration(context.home)


def _running(access: "Access") -> str:
    if url := access.url():
        return url
    raise MemoryGuardError(
        "portal_not_running", "No portal is running. Start `memoryguard portal` in a terminal first."
    )


@contextmanager
def _ending_only(access: "Access", expected_ids: list[str] | None) -> Iterator[None]:
    """Take the block back if it ended an exposure or a grant that the caller had not seen."""

    def live() -> set[str]:
        exposures, grants = access.current("exposures"), access.current("grants", "ended_at IS NULL")
        return {each["exposure_id"] for each in exposures} | {each["grant_id"] for each in grants}

    with access.db.transaction():
        before = live()
        yield
        if expected_ids is not None and before - live() - set(expected_ids):
            raise MemoryGuardError(
                "revision_conflict", "That would end an exposure or a grant that is newer. Look again first."
            )


def _place(context: Context, project: str | None) -> Row:
    """The project with this id, name or folder; by default, the current one."""
    if not (project or context.checkout):
        raise MemoryGuardError(
            "project_required", "No project is open here. Name one from `memoryguard project list`."
        )
    project = project or context.project or context.require_project()
    # A listed name comes first, since a project that was merged away may have had it too.
    named = [each["project_ref"] for each in context.call("project_list") if each["name"] == project]
    reference = Projects(context).require(named[0] if len(named) == 1 else project)
    folders = {each["project_ref"]: each["folder"] for each in context.call("project_list")}
    # Of a project's checkouts, the one that the user is in.
    folder = (
        context.checkout.root if context.checkout and reference == context.project else folders.get(reference)
    )
    return Projects(context).describe(reference) | {"folder": folder or ""}


def exposed_as(context: Context, project: str | None, group: str | None) -> Row:
    place = _place(context, project)
    with context.elsewhere("") as outside:
        outside.choose_group(group or context.group)
        return place | {"share_group_id": outside.group}


def _with_relay(context: Context, exposure: Row) -> Row:
    """Grants at a relay outlast an exposure that lapses, so the user is told when a new one lets them in."""
    from .relay.registration import reaches

    found = open_registration(context).active()
    return exposure | {"relay": found["relay"] if found and reaches(found, exposure) else None}


def remote_ending(done: Row) -> str:
    return f"This device's grants at {done['relay']} are over too." if done.get("relay") else ""


@operation("portal", operator=True)
def portal_status(context: Context) -> Row:
    """Give the running portal's address, what is exposed, the clients, the scopes, and the relay."""
    scopes = [
        {"name": scope.name, "description": scope.description, "needs": list(scope.needs)}
        for scope in offered(context).values()
    ]
    with open_access(context) as access:
        url = access.url()
        status = {"url": url, "scopes": scopes, "relay": open_registration(context).status(bool(url))}
        with tolerated("store_missing", "store_corrupt"):  # What is open must be seen even then.
            access.end_if_linked(context, access.current("exposures"))
        return status | {table: access.current(table) for table in ("exposures", "clients")}


@operation("portal", changes=True, operator=True)
def portal_expose(
    context: Context,
    *,
    project: str | None = None,
    scopes: tuple[str, ...] = ("knowledge:read",),
    minutes: Annotated[int, Meta(ge=1, le=MAX_MINUTES)] = 60,
    group: str | None = None,
    add: bool = False,
    expected_ids: list[str] | None = None,
) -> Row:
    """Let clients ask for these scopes of a project. An earlier exposure of it ends, with its grants. With
    add, it takes the scopes on instead, and keeps its time, its group and its grants."""
    known, place = offered(context), exposed_as(context, project, group)
    with open_access(context) as access:
        _running(access)
        with _ending_only(access, expected_ids):
            if not (add and (earlier := access.one("exposures", "project_ref = ?", place["project_ref"]))):
                return _with_relay(context, access.expose(place, checked(scopes, known), minutes * 60))
            if group not in (None, earlier["share_group_id"]):
                raise MemoryGuardError(
                    "invalid_argument", "The project is exposed for another group. Expose it anew instead."
                )
            return _with_relay(context, access.widen(earlier, checked([*earlier["scopes"], *scopes], known)))


@operation("portal", changes=True, operator=True)
def portal_unexpose(
    context: Context, *, project: str | None = None, expected_ids: list[str] | None = None
) -> Row:
    """End a project's exposure, and revoke all of its grants, those at the relay too."""
    with open_access(context) as access:
        access.url()
        exposures = access.current("exposures")
        # An id needs no store. Any other name takes in the projects that were linked to this one.
        ids = [each["project_ref"] for each in exposures if each["project_ref"] == project]
        folder = None
        if not ids:
            place = _place(context, project)
            ids, folder = Projects(context).ids(place["project_ref"]), place["folder"] or None
        found = [each for each in exposures if each["project_ref"] in ids]
        # A checkout that was split off is another project now, and was exposed as the old one.
        found += [each for each in exposures if each["folder"] == folder and each not in found]
        if not found:
            others = ", ".join(f"{each['project']} ({each['project_ref']})" for each in exposures)
            raise MemoryGuardError(
                "exposure_not_found", f"That project is not exposed. Still exposed: {others or 'nothing'}."
            )
        with _ending_only(access, expected_ids):
            revoked = sum(access.end_exposure(each["project_ref"]) for each in found)
    return found[0] | {"revoked": revoked, "relay": open_registration(context).revoke_grants(found)}


@operation("portal", operator=True)
def portal_grants(context: Context, *, ended: bool = False, limit: Limit = 200, offset: Offset = 0) -> Row:
    """List the live grants, the newest first; with ended, the latest that are over, and why."""
    with open_access(context) as access:
        access.url()
        sql = "SELECT * FROM grants WHERE (ended_at NOT NULL) = ? ORDER BY ended_at DESC, rowid DESC"
        return page(access.select(sql, ended), limit, offset)


@operation("portal", changes=True, operator=True)
def portal_revoke(
    context: Context, *, grant_id: str | None = None, all: bool = False, expected_ids: list[str] | None = None
) -> Row:
    """Revoke one grant, or all of them. Requests in flight get no answer. All takes in the relay's."""
    if bool(grant_id) == all:
        raise MemoryGuardError("invalid_argument", "Name one grant or ask for all, but not both.")
    with open_access(context) as access, _ending_only(access, expected_ids):
        if grant_id and not access.select("SELECT 1 FROM grants WHERE grant_id = ?", grant_id):
            raise MemoryGuardError(
                "grant_not_found", "No grant has that id. See `memoryguard portal grants`."
            )
        done: Row = {"revoked": access.revoke("You revoked it.", "(? OR grant_id = ?)", all, grant_id)}
    return done | {"relay": relay} if all and (relay := open_registration(context).revoke_grants()) else done


@operation("portal", changes=True, operator=True)
def portal_forget(context: Context, *, client_id: str, expected_ids: list[str] | None = None) -> Row:
    """Remove a client's registration, and revoke its grants."""
    with open_access(context) as access, _ending_only(access, expected_ids):
        if not access.db.run("DELETE FROM clients WHERE client_id = ? RETURNING 1", (client_id,)):
            raise MemoryGuardError(
                "client_not_found", "No client has that id. See `memoryguard portal clients`."
            )
        return {"revoked": access.revoke("You removed its client.", "client_id = ?", client_id)}


@operation("portal", changes=True, operator=True)
def portal_check(context: Context) -> Row:
    """Connect to the running portal with a grant that can only initialize and list tools, then revoke it."""
    from .check import check

    with open_access(context) as access:
        url = _running(access)
        exposed = {name for exposure in access.current("exposures") for name in exposure["scopes"]}
        return check(access, url, {"scopes": sorted(exposed)})
