"""The one confirm step: show what a change would do, and make it only if it would still do just that."""

from collections.abc import Callable, Sequence
from hashlib import sha256
from typing import Any, NamedTuple

from memoryguard_hooks import Context
from memoryguard_hooks.storage.tables import Row

from .fields import Fields

RELEASING = "Its unmasked text is stored as a memory. Agents will recall it, and send it to their models."
# Not a record's id: one that a preview made gets another when the change is real.
_AGREED_TO = ("body", "rule", "effect", "agents", "projects", "roles")


class Question(NamedTuple):
    """`template` shows `values`, where lines and effects are not enough. `ids` name what it lists."""

    title: str
    button: str
    effects: Sequence[Row] = ()
    lines: Sequence[str] = ()
    template: str = ""
    values: Row | None = None
    ids: Sequence[str] = ()

    @property
    def digest(self) -> str:
        effects = sorted(repr([effect[name] for name in _AGREED_TO]) for effect in self.effects)
        return sha256(repr([self.button, effects, self.lines, self.ids]).encode()).hexdigest()[:16]


class UnconfirmedError(Exception):
    """Ends an action that needs a yes. The page asks, and a yes sends the same form again."""

    def __init__(self, question: Question) -> None:
        self.question = question


def confirmed(
    context: Context, form: Fields, operation: str, ask: Callable[[Row], Question | None], **arguments: Any
) -> Row:
    """Run an operation, once the user has agreed to the question, if any, that `ask` makes of its preview."""
    with context.db.transaction():  # Nobody else may write between the preview and the change.
        preview = context.call(operation, preview=True, **arguments)
        question = ask({**preview, "effects": _masked(context, preview["effects"])})
        if question and form["agreed"] != question.digest:
            raise UnconfirmedError(question)
        return dict(context.call(operation, **arguments))


def _masked(context: Context, effects: list[Row]) -> list[Row]:
    """Effects on what is in quarantine quote its original, which only Reveal may show. They are `held`."""
    ids = [each["memory_id"] for each in effects if each["memory_id"] and each["effect"] == "gained"]
    listings = (
        context.call(
            "memory_list", memory_ids=ids[at : at + 1000], status="quarantined", all_projects=True, limit=1000
        )
        for at in range(0, len(ids), 1000)
    )
    held = {each["memory_id"]: each["body"] for listing in listings for each in listing["items"]}
    return [
        {**each, "body": body, "text": body, "held": True} if (body := held.get(each["memory_id"])) else each
        for each in effects
    ]


def if_others_lose(title: str, button: str, *shown: str) -> Callable[[Row], Question | None]:
    """Ask only if something would be lost besides the memories that the user is acting on."""

    def ask(preview: Row) -> Question | None:
        effects = preview["effects"]
        hidden = any(each["effect"] == "lost" and each["memory_id"] not in shown for each in effects)
        return Question(title, button, effects) if hidden else None

    return ask
