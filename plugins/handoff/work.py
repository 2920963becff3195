"""What a conversation's turns and steps come to. Nothing here is screened yet."""

import os
import re
from typing import Literal, NamedTuple

from memoryguard_hooks import Step, Turn
from memoryguard_hooks.matching.edits import patch_writes

from .asking import says_nothing
from .finding import Conversation


class Failure(NamedTuple):
    command: str
    output: str
    since: Literal["", "was run again", "has passed"]  # What has become of the same command.


class Work(NamedTuple):
    prompts: list[str]  # The request, and what the user said after it.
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
    last = found[-1]
    return Work(
        prompts=list(dict.fromkeys(prompts[:1] + list(dict.fromkeys(reversed(prompts)))[::-1])),
        files=_files(conversations, root),
        failure=_failure(steps),
        running=last.text if isinstance(last, Step) and last.kind == "command" else "",
        reply=next((turn.text for turn in reversed(turns) if turn.role == "assistant"), ""),
        plan=next((step.text for step in reversed(steps) if step.kind == "plan"), ""),
    )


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


def _failure(steps: list[Step]) -> Failure | None:
    commands = {step.key: step.text for step in steps if step.kind == "command"}
    for number, step in reversed(list(enumerate(steps))):
        if step.kind == "failed" and (command := commands.get(step.key)):
            if _found_nothing(command, step.text):
                continue
            again = {
                each.kind
                for each in steps[number:]
                if each.key != step.key and commands.get(each.key) == command
            }
            return Failure(
                command, step.text, "has passed" if "passed" in again else "was run again" if again else ""
            )
    return None


def _found_nothing(command: str, output: str) -> bool:
    return output.strip() == "Exit code 1" and bool(re.search(r"\b(?:rg|[ef]?grep)\b", command))
