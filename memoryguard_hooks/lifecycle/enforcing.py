"""What an agent and its user are told when a call breaks a rule's check."""

import zlib

from ..hosts.events import Event, Reply
from ..hosts.provider import Provider
from ..matching.stating import described
from ..memory import records, stops
from ..memory.audience import reaches
from ..memory.context import Context
from ..memory.rules import Breach, in_force
from ..storage.runtime import DAY
from ..storage.tables import Row
from ..system.errors import MemoryGuardError, log_error
from ..system.settings import MODE
from ..text.framing import inert
from .own_commands import only_diagnoses

_QUOTED = 3  # Of the rules that one call breaks.
_FOLLOW = (
    "None of the call ran. Do what the rule says instead, and do not look for another way to do the same."
)
_ASK_FIRST = (
    "None of the call ran. Ask the user whether to go ahead, and wait for their answer. If they agree, "
    "repeat exactly this call, and it will pass once."
)


def answer(context: Context, provider: Provider, event: Event, broken: list[Breach]) -> Reply:
    if event.command and only_diagnoses(event):  # No pattern may keep anybody from finding what is wrong.
        return Reply()
    lifted = [each for each in broken if stops.lifted_until(context, each.rule)]
    _record(context, lifted, "lifted")
    broken = [each for each in broken if each not in lifted]
    if not broken:
        return Reply()
    if context.settings[MODE] == "observe":
        _record(context, broken, "observed")
        return Reply(notice=f"MemoryGuard is only observing, and let a call break {_named(broken)}.")
    if denying := [each for each in broken if each.check["action"] == "deny"]:
        _record(context, denying, "denied")
        lifting = " and ".join(
            f"`memoryguard rule allow {each.rule['memory_id']}`" for each in denying[:_QUOTED]
        )
        return Reply(
            deny=f"MemoryGuard stopped this call. {_reasons(context, denying)} {_FOLLOW} If the user wants "
            f"it anyway, tell them that {lifting}, run in their own terminal, lifts that for a while.",
            notice=f"MemoryGuard stopped a call that breaks {_named(denying)} "
            f"(to lift that for a while: {lifting})",
        )
    if not provider.asks_user and _asked_already(context, event, broken):
        return Reply()
    _record(context, broken, "asked")
    question = f"MemoryGuard: this call needs the user's yes. {_reasons(context, broken)}"
    return Reply(ask=question) if provider.asks_user else Reply(deny=f"{question} {_ASK_FIRST}")


def _asked_already(context: Context, event: Event, broken: list[Breach]) -> bool:
    """Whether this is the retry of a call that was held for a question. If not, the next one will be."""
    call = [
        event.command,
        event.patch,
        event.writes,
        event.edits,
        [each.rule["memory_id"] for each in broken],
    ]
    # By session: a subagent asks through its parent, who may make the call itself.
    scope = f"asked/{context.caller.agent}/{event.session}/{zlib.crc32(ascii(call).encode())}"
    if context.runtime.take(scope):
        return True
    context.runtime.write(scope, {"asked": True}, seconds=DAY)
    return False


def _reasons(context: Context, broken: list[Breach]) -> str:
    def label(rule: Row) -> str:
        """Marked as in the pack: against the rules that this agent is told, there or here."""
        rivals = filter(in_force, records.all_rivals(context.db, rule))
        quoted = [each.rule["memory_id"] for each in broken]
        told = [each for each in rivals if each["memory_id"] in quoted or reaches(each, context.viewer)]
        return f"{rule['memory_id']}{records.conflict_marks(rule, told)}{',' * bool(told)}"

    return " ".join(
        f'The rule {label(rule)} says: "{inert(rule["body"])}" That covers {inert(described(check))}.'
        for rule, check in broken[:_QUOTED]
    )


def _named(broken: list[Breach]) -> str:
    return " and ".join(f"the rule {inert(records.quoted(each.rule))}" for each in broken[:_QUOTED])


def _record(context: Context, broken: list[Breach], outcome: stops.Outcome) -> None:
    try:
        if broken and not context.probe:
            stops.record(context, broken, outcome)
    except MemoryGuardError as error:  # A store that cannot be written changes no answer.
        log_error(context.home, "recording a stop", error)
