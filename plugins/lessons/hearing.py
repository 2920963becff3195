"""Deciding whether a remark is a lesson, and counting it: at a prompt, or in the archive."""

import re
from collections import Counter
from collections.abc import Iterator

from memoryguard_hooks import Context, Event, MemoryGuardError
from memoryguard_hooks.governance.screen import masked
from memoryguard_hooks.lifecycle import requests
from memoryguard_hooks.storage.tables import Row, timestamp
from memoryguard_hooks.system.errors import log_error

from . import objection_scope
from .gist import gist, has_a_subject
from .noticing import Remark, own_sentences, remarks
from .store import Source, Store

LINE = (
    "[MemoryGuard] This prompt may hold a correction or a lasting preference. If it applies beyond this "
    'task, save it as one self-contained statement with memoryguard_memory_write (scope "user" for a '
    "personal preference). If not, ignore this."
)
# A prompt with more is a specification.
MAX_IN_A_PROMPT = 3
_HOOK_PATIENCE = 1.0
_PURGED = "[purged]"
_INTERJECTIONS = r"(?i)^(?:(?:no+|nope|nah|ugh|ok|okay|wait|also|again|hey|hmm)[,.!:]+\s+)+"


def at_prompt(context: Context, event: Event, sentences: list[str], found: list[Remark]) -> str | None:
    """Keep what the prompt teaches, and return the line for the agent if there is anything."""
    provider = context.plugins.provider(context.caller.provider)
    if not provider or provider.watcher(event) == "nobody":
        return None
    objected = not all(each.sure for each in found) and (
        bool(context.runtime.read(objection_scope(context))) or provider.objected(event)
    )
    session_id = f"{provider.name}:{event.session}"
    try:
        if any(context.plugins.call("memoryguard_is_archived", context=context, session_id=session_id)):
            project = context.project or (context.require_project() if context.checkout else "")
            source = Source(context.group, project, session_id, timestamp())
            with Store(context, _HOOK_PATIENCE) as store:
                taught = Listener(store, objected=objected).hear(source, sentences, found)
                store.trim(source.group, source.project)
            return LINE if taught else None
    except MemoryGuardError as error:  # The agent can save it all the same.
        log_error(context.home, "keeping a lesson", error)
    return LINE if any(each.sure or (objected and has_a_subject(each.text)) for each in found) else None


def past_prompts(context: Context, project: str) -> Iterator[tuple[Source, list[str]]]:
    """The archive's prompts, oldest first, each as the person's own sentences."""
    asked: Row = {"context": context, "project": project}
    prompts: list[Row] = context.plugins.collect("memoryguard_past_prompts", dict, strict=True, **asked)
    providers = context.plugins.providers()
    for done, row in enumerate(prompts):
        if not done % 500:
            context.progress(done, len(prompts))
        # An old turn may hold what its provider has since learnt to take out.
        text = providers[row["provider"]].typed(row["text"]) if row["provider"] in providers else row["text"]
        source = Source(row["share_group_id"], row["project_ref"], row["session_id"], row["at"])
        yield source, [each for each in own_sentences(text) if _PURGED not in each]


def from_history(store: Store, project: str) -> int:
    """Go through the archive's prompts, and count them."""
    listener, count = Listener(store, past=True), 0
    for source, sentences in past_prompts(store.context, project):
        count += 1
        if found := remarks(sentences):
            listener.hear(source, sentences, found)
    return count


class Listener:
    """`objected`: the user has just interrupted the agent. `past`: these may have been heard before."""

    def __init__(self, store: Store, *, objected: bool = False, past: bool = False) -> None:
        self._store, self._objected, self._past = store, objected, past
        self._times: Counter[tuple[str, str]] = Counter()

    def hear(self, source: Source, sentences: list[str], found: list[Remark]) -> bool:
        """Take in one prompt. Returns whether the agent should be asked to save something."""
        store = self._store
        # Screening costs a whole hook, so it is done only where words may be kept.
        screened = any(self._teaches(source, each, store.match(source, gist(each.text))) for each in found)
        if screened:
            clean = masked(store.context.plugins, "\n".join(sentences)).splitlines()
            found = found if clean == sentences else remarks(clean)
        else:  # Even a checksum would give a short number away.
            found = [Remark(_without_numbers(each.text), False) for each in found]
        # "Never do that again" leaves nothing to keep, but the agent knows what is meant.
        taught = any(each.sure and not has_a_subject(each.text) for each in found)
        kept = sorted((each for each in found if has_a_subject(each.text)), key=lambda each: not each.sure)
        counted: set[str] = set()
        with store.db.transaction():
            for remark in kept[:MAX_IN_A_PROMPT]:
                taught |= self._count(source, remark, screened, counted)
        return taught

    def _teaches(self, source: Source, remark: Remark, lesson: Row | None) -> bool:
        if lesson and lesson["status"] != "faint":
            # What is said again after it was saved has not been learnt.
            again = lesson["status"] == "saved" and source.at > lesson["checked_at"]
            return bool(lesson["status"] == "waiting" or again)
        heard_in = (
            {each["session_id"] for each in self._store.sayings(lesson["lesson_id"])} if lesson else set()
        )
        return remark.sure or self._objected or bool(heard_in - {source.session_id})

    def _count(self, source: Source, remark: Remark, screened: bool, counted: set[str]) -> bool:
        store, words = self._store, gist(remark.text)
        lesson = store.match(source, words) or store.create(source)
        if (lesson_id := lesson["lesson_id"]) in counted or lesson["status"] == "dismissed":
            return False
        counted.add(lesson_id)
        if teaches := screened and self._teaches(source, remark, lesson):
            # What is found in the archive may have been saved at any time.
            store.set_status(lesson_id, "waiting", lesson["checked_at"] if self._past else source.at)
        key = (lesson_id, source.session_id)
        if not self._past:
            self._times[key] = sum(
                each["times"] for each in store.sayings(lesson_id) if each["session_id"] == key[1]
            )
        self._times[key] += 1
        store.note(lesson_id, source, words, tidied(remark.text) if teaches else None, self._times[key])
        return teaches


def tidied(text: str) -> str:
    """Without what only leads in, such as "no," or the "remember:" of an archived prompt."""
    return re.sub(_INTERJECTIONS, "", requests.explicit(text) or text)


def _without_numbers(text: str) -> str:
    return " ".join(word for word in text.split() if not any(map(str.isdigit, word)))
