"""The operation catalog. An operation is declared once; MCP and the CLI are thin doors onto it."""

import inspect
import json
from collections.abc import Callable
from contextlib import nullcontext
from functools import cached_property, partial
from typing import Any, get_type_hints

import msgspec

from ..extension.manager import Plugins
from ..governance import effects
from ..governance.screen import masked, screen
from ..governance.upkeep import bring_up_to_date
from ..memory import team
from ..memory.context import Context
from ..storage import tables
from ..storage.runtime import DAY
from ..storage.schema import REPLAY_DAYS
from ..system.errors import MemoryGuardError
from ..text.tilde import MAX_PATH
from .quoted import unquoted

PREFIX = "memoryguard_"
_ABOUT_MEMORIES = ("memory", "rules", "governance", "delivery")
# An argument with one of these names, in any operation, is checked as a path.
_PATHS = ("path", "file", "folder", "workspace", "project_hint")


class Operation:
    """A function `(context, *, typed arguments)`. Its name and docstring are the operation's."""

    def __init__(
        self,
        run: Callable[..., Any],
        domain: str,
        changes: bool,
        operator: bool,
        listed: bool,
        words: str,
        previews: bool = False,
        grantable: bool = False,
    ) -> None:
        self.run = run
        self.name = run.__name__
        self.description = " ".join((run.__doc__ or "").split())
        self.domain = domain
        self.changes = changes
        self.operator = operator
        self.listed = listed
        self.words = words
        self.previews = previews
        self.grantable = grantable

    @cached_property
    def arguments(self) -> type[msgspec.Struct]:
        hints = get_type_hints(self.run, include_extras=True)
        fields: list[Any] = [
            (name, hints[name])
            if parameter.default is parameter.empty
            else (name, hints[name], parameter.default)
            for name, parameter in list(inspect.signature(self.run).parameters.items())[1:]
        ]
        if self.previews and "preview" not in hints:
            fields.append(("preview", bool, False))
        if self.changes and "idempotency_key" not in hints:
            fields.append(("idempotency_key", str | None, None))
        return msgspec.defstruct(self.name, fields, kw_only=True, forbid_unknown_fields=True)

    @property
    def schema(self) -> dict[str, Any]:
        schema = msgspec.json.schema(self.arguments)
        return dict(_compact(schema, schema["$defs"]))

    @cached_property
    def _declared(self) -> msgspec.inspect.Type:
        return msgspec.inspect.type_info(self.arguments)

    def unquoted(self, arguments: dict[str, Any]) -> dict[str, Any]:
        return dict(unquoted(arguments, self._declared))

    def checked(self, arguments: object, mask: Callable[[str], str] = str) -> dict[str, Any]:
        """The values to run with. A refusal can quote the arguments, so it goes through `mask`."""
        if isinstance(arguments, dict):  # Models often send null for an argument that they mean to leave out.
            arguments = {name: value for name, value in self.unquoted(arguments).items() if value is not None}
            for name in _PATHS:
                if isinstance(path := arguments.get(name), str) and (len(path) > MAX_PATH or "\0" in path):
                    raise MemoryGuardError(
                        "invalid_argument",
                        f"{self.name}: {name} must be a path: {MAX_PATH:,} characters at most, and no NUL.",
                    )
        try:
            return msgspec.structs.asdict(
                msgspec.json.decode(msgspec.json.encode(arguments), type=self.arguments)
            )
        except UnicodeError:
            problem = "the text is not valid Unicode"
        except (msgspec.MsgspecError, RecursionError) as error:
            problem = mask(str(error)[:2000])[:300]
        code = "memory_body_required" if "required field `body`" in problem else "invalid_argument"
        names = ", ".join(self.arguments.__struct_fields__) or "no arguments"
        raise MemoryGuardError(code, f"{self.name}: {problem}. It takes {names}.")


def operation(
    domain: str,
    *,
    changes: bool = False,
    operator: bool = False,
    listed: bool = False,
    words: str = "",
    previews: bool = False,
    grantable: bool = False,
) -> Callable[[Callable[..., Any]], Operation]:
    """Declare an operation.

    `changes`: it changes state. `operator`: agents may not call it. `listed`: it is an MCP tool of its own.
    `words`: more terms, in any language, by which `capabilities` finds it.
    `previews`: all that it changes is one decision in the ledger, whose `decision_id` it returns. It then
    takes `preview`, the real change rolled back, and its result says who gains or loses what.
    `grantable`: though it is one of MemoryGuard's own, a `Scope` may give it to an outside client.
    """
    return lambda run: Operation(run, domain, changes, operator, listed, words, previews, grantable)


class Catalog:
    def __init__(self, core: list[Operation], plugins: Plugins) -> None:
        # Listed last, the core's names win over a plugin's.
        offered = [*core, *plugins.collect("memoryguard_operations", Operation), *core]
        self.operations: dict[str, Operation] = {each.name: each for each in offered}

    def find(self, context: Context, name: str) -> Operation:
        found = self.operations.get(name.removeprefix(PREFIX))
        if not found:
            raise MemoryGuardError(
                "unknown_operation", "No operation has that name. The `capabilities` operation lists them."
            )
        if found.operator and not context.caller.operator:
            raise MemoryGuardError(
                "admin_scope_required", f"Only the user can run {found.name}, from the `memoryguard` command."
            )
        return found

    def call(self, context: Context, name: str, arguments: object) -> Any:
        _ = context.group  # An unbound agent gets no further.
        found = self.find(context, name)
        if found.domain in _ABOUT_MEMORIES:  # The others must work without a store.
            bring_up_to_date(context)
            team.keep_up(context)
        values = found.checked(arguments, partial(masked, context.plugins))
        key = values.pop("idempotency_key", None) if found.changes else None
        if key and not (values.get("preview") or values.get("dry_run")):
            return _once(context, found, values, key)
        return _run(context, found, values)


def _run(context: Context, operation: Operation, values: dict[str, Any]) -> Any:
    if not operation.previews:
        return operation.run(context, **values)
    preview, project = values["preview"], context.project
    taken = dict(values)
    if "preview" not in operation.run.__annotations__:  # Then it is only the catalog's own argument.
        del taken["preview"]
    with context.db.transaction(keep=not preview):
        result = operation.run(context, **taken)
        if preview or context.caller.operator:  # An agent pays for every word of an answer.
            result = {**result, "effects": effects.of(context, result["decision_id"])}
    if not preview:
        return result
    context.project = project  # One that the rehearsal registered is gone again.
    return {**result, "decision_id": None, "preview": True}


def _once(context: Context, operation: Operation, values: dict[str, Any], key: str) -> Any:
    """Run a change, or repeat its result if this key has run it before."""
    from hashlib import sha256

    atomic = operation.previews or not operation.operator
    try:
        db = context.db
    except MemoryGuardError:
        if atomic:
            raise
        return _run(context, operation, values)  # Pausing, removing and restoring work without a store.
    key_digest = sha256(msgspec.json.encode([context.caller.agent, context.group, key])).hexdigest()
    # Salted with the key, which is not stored, so a guessed secret cannot be checked against it.
    asked = [
        key,
        operation.name,
        values,
        context.checkout and (context.checkout.git_directory or context.checkout.root),
    ]
    request = sha256(msgspec.json.encode(asked, order="sorted")).hexdigest()
    # Some of the user's operations, such as a purge or an import, cannot run inside one transaction.
    with db.transaction() if atomic else nullcontext():
        fresh = "receipt_key = ? AND created_at >= ?"
        oldest = tables.timestamp(-REPLAY_DAYS * DAY)
        for replay in tables.select(db, "receipts", fresh, (key_digest, oldest)):
            if replay["request"] != request:
                raise MemoryGuardError(
                    "idempotency_key_reused",
                    "That idempotency_key was used for another request. Use a new one.",
                )
            return json.loads(replay["result"])
        result = _run(context, operation, values)
        # What only shows a secret, as revealing an original does, can safely run again.
        if atomic or not screen(context.plugins, result)[1]:
            with nullcontext() if atomic else context.db.impatient(), context.db.transaction():
                context.db.run("DELETE FROM receipts WHERE created_at < ?", (oldest,))
                replay = {"receipt_key": key_digest, "request": request, "result": json.dumps(result)}
                replay["created_at"] = tables.timestamp()
                tables.insert(context.db, "receipts", replay, "ON CONFLICT DO NOTHING")
        return result


def _compact(node: Any, definitions: dict[str, Any]) -> Any:
    """Inline references and drop what a model does not need: every byte of a tool list is in its prompt."""
    if "$ref" in node:
        return _compact(definitions[node["$ref"].rpartition("/")[2]], definitions)
    options = [option for option in node.get("anyOf", []) if option != {"type": "null"}]
    if len(options) == 1:
        return _compact({**options[0], **{key: node[key] for key in node.keys() - {"anyOf"}}}, definitions)
    compact: dict[str, Any] = {"type": "string"} if "enum" in node else {}
    for key, value in node.items():
        if key == "properties":
            compact[key] = {name: _compact(each, definitions) for name, each in value.items()}
        elif key == "items":
            compact[key] = _compact(value, definitions)
        elif key == "anyOf":
            compact[key] = [_compact(option, definitions) for option in options]
        elif (
            key not in ("title", "additionalProperties")
            and value not in (None, [], (), "")
            and value is not False
        ):
            compact[key] = value
    return compact


def success(data: object) -> dict[str, Any]:
    return {"ok": True, "status": "ok", "data": data}


def failure(error: MemoryGuardError) -> dict[str, Any]:
    return {"ok": False, "status": "error", "code": error.code, "error": str(error)}


def encode(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))
