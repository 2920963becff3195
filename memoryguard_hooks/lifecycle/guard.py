"""The gate before file writes, patches and shell commands. It is a guardrail, not a sandbox."""

from ..governance.expiring import retire_what_is_due
from ..hosts.events import Event, Reply
from ..hosts.provider import Provider
from ..matching import calls
from ..matching.edits import Change
from ..memory import bindings, rules, team
from ..memory.context import Context
from ..storage.tables import Row
from ..system.settings import MODE
from ..text.framing import inert
from . import breaches, own_files, steps
from .places import within

_REDIRECTED = (
    "MemoryGuard keeps this agent's memory in a shared store, so native memory files are not written."
)
_NO_MEMORY = "MemoryGuard denied this: the user has cut this agent off from memory. Go on without it."


def on_guard(context: Context, provider: Provider, call: calls.Call) -> Reply:
    cut_off = bindings.cut_off(context.db, context.caller.agent)
    retire_what_is_due(context)  # A rule may hold again now that its stand-in has ended.
    reaching = [] if cut_off else rules.reaching(context.db, context.viewer)
    if context.settings[MODE] == "enforce":
        if reaching:
            rules.checked_pack(context.db, context.viewer, reaching)  # No changes while it cannot be built.
        if (reply := _keep_memory_safe(context, provider, call, cut_off=cut_off)).deny:
            return reply
        if call.writes and (teams := list(filter(team.owns, reaching))):
            from .team_files import objection

            if reason := objection(context, call.writes, teams):
                return Reply(deny=reason)
    return Reply() if cut_off else _enforce(context, provider, call, reaching)


def _enforce(context: Context, provider: Provider, call: calls.Call, reaching: list[Row]) -> Reply:
    reply, first = Reply(), steps.wanted(reaching)
    done = steps.done(context) if first else set()
    if broken := breaches.of(context.db, context.viewer, call, reaching, done):
        from .enforcing import answer

        reply = answer(context, provider, call.event, broken)
    if first and not reply.deny:
        steps.note(context, call, first)
    return reply


def _keep_memory_safe(context: Context, provider: Provider, call: calls.Call, *, cut_off: bool) -> Reply:
    """Our own commands and files, the host's native memory, and whatever plugins guard."""
    event = call.event
    writes, commands = call.writes, call.commands
    if commands:
        said = [event.command, *(word for command in commands for word in command.words)]
        if any("memoryguard" in text.lower() or text in ("uninstall-all", "disable") for text in said):
            from .own_commands import objection

            if reason := objection(context, commands, cut_off=cut_off):
                return Reply(deny=reason)
    if reason := own_files.objection(context, writes, commands):
        return Reply(deny=reason)
    places = provider.native_memory(event) if writes else []  # It reads the host's settings.
    inside = within([write.path for write in writes], places, context)
    if native := [write for write in writes if write.path in inside]:
        mixed = len(native) < len(writes)
        return Reply(deny=_NO_MEMORY) if cut_off else _redirect(context, event, native, mixed=mixed)
    reasons = context.plugins.call("memoryguard_guard", strict=True, context=context, event=event)
    return Reply(deny=" ".join(map(inert, filter(None, reasons))))


def _redirect(context: Context, event: Event, native: list[Change], *, mixed: bool) -> Reply:
    from ..text.native_notes import whole_note
    from .capture import save

    notes = [] if event.machine else [whole_note(write.text) for write in native if write.text]
    saved = [
        save(context, note.body, personal=note.personal, keywords=note.keywords) for note in notes if note
    ]
    held = {each.record["memory_id"]: each.record["revision"] for each in saved if each.record}
    context.runtime.write(context.caller.conversation, held)
    told = [each.for_model for each in saved] or [
        "Nothing was saved from this call. Use memoryguard_memory_write for a note that is not yet saved, "
        "and memoryguard_memory_update or memoryguard_memory_delete to change one."
    ]
    rest = "None of the call ran, so repeat its other changes." if mixed else "No index needs updating."
    return Reply(deny=" ".join([_REDIRECTED, *told, rest]), notice="\n".join(each.for_user for each in saved))
