"""What `status` and `setup` say of lessons."""

from memoryguard_hooks import Context, Tally
from memoryguard_hooks.memory import projects

from .closing import Memories, close_saved
from .gist import gist, has_a_subject
from .hearing import past_prompts, tidied
from .noticing import remarks
from .store import Store


def tallies(context: Context, since: str) -> list[Tally]:
    with Store(context) as store:
        close_saved(store)
        lessons = store.ranked("status != 'faint'")
    waiting = sum(each["status"] == "waiting" for each in lessons)
    noticed = sum(each["last_said"] >= since for each in lessons)
    return [
        Tally("waiting", "lessons", waiting, "Lessons to review", "review --all"),
        Tally("week", "noticed", noticed, "Lessons noticed"),
    ]


def after_setup(context: Context) -> str | None:
    """Point to the archive if it has something new for `review`. Nothing is kept."""
    # The import may have registered the project since the context first looked.
    if not (project := projects.find(context.db, context.checkout) if context.checkout else "all"):
        return None
    with Store(context) as store:
        new = [
            (source, tidied(each.text))
            for source, sentences in past_prompts(context, project)
            for each in remarks(sentences)
            if each.sure and has_a_subject(each.text)
            if not (store.exists and store.match(source, gist(each.text)))
        ]
    if not new:
        return None
    memories = Memories(context)
    if not (count := len({source for source, text in new if not memories.took_up(text, source)})):
        return None
    return (
        f"Past prompts that read like a correction or a preference: {count:,}. To keep the lasting ones, "
        "most repeated first: `memoryguard review --from-history`."
    )
