"""What a conversation's turns and steps come to. Nothing here is screened yet."""

import os
from itertools import pairwise
from typing import NamedTuple

from memoryguard_hooks import Step, Turn
from memoryguard_hooks.matching.edits import patch_writes

from .asking import agrees, says_nothing
from .failures import Failure, last_failure
from .finding import Conversation
from .tasks import present_request

# A prompt as short as this leans on the reply before it.
_SHORT = 40


class Work(NamedTuple):
    prompts: list[str]  # The first request, and what the user said after it.
    request: str  # The one of them that began the present task.
    answered: str  # The reply to which the last prompt was a short answer, such as "the second one".
    files: list[str]  # Relative to the worktree, the latest changed first.
    failure: Failure | None
    running: str  # The command during which it stopped.
    reply: str
    plan: str


def work_of(conversations: list[Conversation], root: str) -> Work:
    found = [each for conversation in conversations for each in conversation.found]
    turns = [each for each in found if isinstance(each, Turn)]
    steps = [each for each in found if isinstance(each, Step)]
    prompts = [turn.text for turn in turns if turn.role == "user" and not says_nothing(turn.text)]
    answered, answer = _last_exchange(found)
    prompts += [answer] if answered else []
    last = found[-1]
    return Work(
        prompts=list(dict.fromkeys(prompts[:1] + list(dict.fromkeys(reversed(prompts)))[::-1])),
        request=present_request(found) or "".join(prompts[:1]),
        answered=answered,
        files=_files(conversations, root),
        failure=last_failure(found),
        running=last.text if isinstance(last, Step) and last.kind == "command" else "",
        reply=next((turn.text for turn in reversed(turns) if turn.role == "assistant"), ""),
        plan=next((step.text for step in reversed(steps) if step.kind == "plan"), ""),
    )


def _last_exchange(found: list[Turn | Step]) -> tuple[str, str]:
    """The last prompt other than a "continue", if it is short, after the reply that it answers."""
    for before, turn in reversed(list(pairwise(found))):
        if (
            isinstance(turn, Turn)
            and turn.role == "user"
            and (agrees(turn.text) or not says_nothing(turn.text))
        ):
            if isinstance(before, Turn) and before.role == "assistant" and len(turn.text) <= _SHORT:
                return before.text, turn.text
            break
    return "", ""


def _files(conversations: list[Conversation], root: str) -> list[str]:
    paths: list[str] = []
    for conversation in conversations:
        steps = [each for each in conversation.found if isinstance(each, Step)]
        undone = {step.key for step in steps if step.kind in ("failed", "refused")}
        for step in steps:
            if step.kind == "write" and step.key not in undone:
                paths.append(os.path.join(conversation.folder, step.text))
            elif step.kind == "patch" and step.key not in undone:
                paths += [change.path for change in patch_writes(step.text, conversation.folder)]
    top = os.path.join(root, "")
    real = (os.path.realpath(path.replace("\0", "")) for path in dict.fromkeys(reversed(paths)))
    return list(dict.fromkeys(path.removeprefix(top) for path in real))
