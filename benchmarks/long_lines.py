"""How each door's time grows on one long, awkward line. Exits 1 if any grows much faster than the line.

The ratio is for 4 times the text: 4 is linear, and 16 is quadratic. `patterns.py` tries each pattern alone.
"""

import itertools
import json
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

import corpus
from growth import WORST, cpu_seconds

from memoryguard_hooks import MemoryGuardError
from memoryguard_hooks.lifecycle.handlers import handle
from memoryguard_hooks.matching.cues.finding import triggers
from memoryguard_hooks.matching.deriving import derive
from memoryguard_hooks.mcp.stdio import MAX_MESSAGE
from memoryguard_hooks.memory.checkouts import workspace
from memoryguard_hooks.memory.context import Caller, Context

# What a long line repeats.
PROSE = [
    "a", " ", "a ", "1", "1.", "aA", "a-", "a/", "a.", "a=", "a@", "a: ", "'", '"a', "\\", "`", "`a` ", "*a",
    "_", "[", "[a](", "![[", "<", "<a ", "<!--", "(", "{", "#", "> ", "- ", "|", "&", "\t", "猫", "って",
    "、", "\u0301", "\u200b", "not ", "and ", "use a, not b, ", "instead of ", "always ", "please ",
    "password ", "http://", "a. ",
]  # fmt: skip
SHELL = [
    "a ", "a", "a;", "a|", "$A", "${", "${A:-", "$((", "'", '"', "\\", "a=", "A=$A$A;", "cd a;", "a/", "../",
    ">a ", "a >b ", "<<a ", "<<a\n", "-", "env ", "m_ ", "rm a;", "tee a|", "'w'", "('", "memoryguard m_;",
    "eval $B;",
]  # fmt: skip
# What the patterns that read a rule or a note go back over most.
WORDING = [
    "a is ", "you ran ", "never a until 1", "a only when give the ", "a must ", "run ", "push to ",
    "without ", "keep ", "?", "{,", "ERR_", "_a", "bin/", "`a`、",
]  # fmt: skip
NOTICEABLE, PATIENCE = 0.05, 5
_numbers = itertools.count()


def doors(context: Context) -> Iterator[tuple[str, Callable[[str], object], list[str], int]]:
    """Each door's name, a way in, the shapes to try, and the longer of the two lengths."""
    claude = context.plugins.provider("claude")

    def hook(kind: str, name: str, **fields: object) -> None:
        payload = {"hook_event_name": name, "session_id": "s", "cwd": os.getcwd(), **fields}
        event, caller = claude.decode(kind, payload), Caller("claude", kind, "claude", "s")
        with Context(context.app, caller, workspace(event.launch_folder, event.cwd)) as theirs:
            handle(theirs, claude, event)

    def tool(name: str, **arguments: str) -> None:
        hook("guard", "PreToolUse", tool_name=name, tool_input=arguments)

    def saved(name: str, text: str) -> str:
        path = Path(f"{next(_numbers)}/{name}").absolute()
        path.parent.mkdir()
        path.write_text(text, encoding="utf-8")
        return str(path)

    def write(text: str) -> None:
        with context.db.transaction(keep=False):  # The second is judged against the first.
            for body in (f"Use {text} x", f"Use {text} y"):
                context.call("memory_write", body=body)

    def derived(text: str) -> None:
        """In sentences as long as are still read."""
        sentences = [f"Never {text[at : at + 380]} x." for at in range(0, len(text), 380)]
        derive(" ".join(sentences))
        triggers(text), triggers(" ".join(sentences))

    def audit(text: str) -> None:
        context.call("audit", workspace=os.path.dirname(saved("CLAUDE.md", f"a {text}!")))

    def history(text: str) -> None:
        row = {
            "type": "user",
            "uuid": str(next(_numbers)),
            "cwd": os.getcwd(),
            "message": {"content": f"a {text}"},
        }
        path = saved(f"{row['uuid']}.jsonl", json.dumps(row) + "\n")
        context.call("history_import", provider="claude", paths=[path])
        context.call("history_extract_preview", session_id=row["uuid"])

    def library(name: str) -> Callable[[str], object]:
        return lambda text: context.call("knowledge_add", path=os.path.dirname(saved(name, f"a {text}!")))

    note = str(Path.home() / ".claude/projects/-p/memory/a.md")
    yield (
        "prompt",
        lambda text: hook("prompt", "UserPromptSubmit", prompt=f"a{text}覚えて now"),
        PROSE,
        20_000,
    )
    yield "native note", lambda text: tool("Write", file_path=note, content=f"{text}!"), PROSE, 200_000
    yield "written path", lambda text: tool("Write", file_path=text, content=""), ["a", "a/", "../"], 200_000
    yield "folder", lambda text: hook("stop", "Stop", cwd=f"/{text}"), ["a", "a/", "../"], 200_000
    for lead in ("", "echo ", "python -c ", "tee ", "rm "):
        start = f"A={'a/' * 2000}; B='{'a;' * 2000}'; {lead}"
        yield f"shell: {lead}", lambda text, start=start: tool("Bash", command=start + text), SHELL, 24_000
    yield "memory_write", write, PROSE, 15_900
    yield "checks, triggers", derived, PROSE + WORDING, 15_000
    yield "memory_search", lambda text: context.call("memory_search", query=text), PROSE, 60_000
    yield (
        "import",
        lambda text: context.call("import_preview", path=saved("a.md", f"a {text}!")),
        PROSE,
        40_000,
    )
    yield "audit", audit, PROSE, 40_000
    yield "history", history, PROSE, 40_000
    yield from ((f"library: {name}", library(name), PROSE, 40_000) for name in ("a.md", "a.html", "a.rst"))


def seconds(door: Callable[..., object], *arguments: object) -> float:
    """Processor time until an answer or a refusal."""

    def knock() -> None:
        with suppress(MemoryGuardError):
            door(*arguments)

    return cpu_seconds(PATIENCE, knock)


def growth(door: Callable[[str], object], shape: str, length: int) -> tuple[float, float]:
    """The ratio and the longer time. Small times are mostly fixed costs, and have no ratio."""
    long = seconds(door, shape * (length // len(shape)))
    if not NOTICEABLE < long < PATIENCE:
        return long if long > PATIENCE else 0, long
    return long / seconds(door, shape * (length // len(shape) // 4)), long


def oversized(context: Context) -> Iterator[tuple[float, str]]:
    """The time that each argument of each agents' operation takes over the most that MCP carries."""
    huge = {
        "string": "a/" * (MAX_MESSAGE // 2),
        "array": ["a"] * (MAX_MESSAGE // 4),
        "object": dict.fromkeys(map(str, range(MAX_MESSAGE // 12)), 1),
    }
    for name, operation in context.app.catalog.operations.items():
        fields = {} if operation.operator else operation.schema.get("properties", {})
        for key, field in fields.items():
            if field.get("type") in huge:
                arguments = dict.fromkeys(operation.schema.get("required", []), "a")
                arguments[key] = huge[field["type"]]
                yield seconds(lambda n, a: context.call(n, **a), name, arguments), f"{name} {key}"


def main() -> None:
    failed, wanted = False, tuple(sys.argv[1:]) or ""
    with corpus.scratch_home() as project:
        with corpus.operator(project) as user:
            user.call("source_add", path=str(project))
            for name, door, shapes, length in (each for each in doors(user) if each[0].startswith(wanted)):
                door("a")  # Imports are not the line's doing, and a plain text must not be refused.
                found = {shape: growth(door, shape, length) for shape in shapes}
                # A busy machine can spoil one reading.
                found |= {
                    s: min(was, growth(door, s, length)) for s, was in found.items() if WORST < was[0] < 99
                }
                ratio, longest = map(max, zip(*found.values(), strict=True))
                steep = [shape for shape in shapes if found[shape][0] > WORST]
                print(
                    f"{name:18} {ratio:5.1f}x at worst, {longest:5.2f} s for {length:,}",
                    *map(repr, steep),
                    flush=True,
                )
                failed |= bool(steep)
        with corpus.agent() as agent:
            times = sorted(oversized(agent), reverse=True) if "arguments".startswith(wanted) else []
    for spent, name in times[:1] + [each for each in times[1:] if each[0] > 0.5]:
        print(f"slowest of {len(times)} arguments at {MAX_MESSAGE >> 20} MiB: {name}, {spent:.2f} s")
        failed |= spent > 1
    sys.exit(failed)


if __name__ == "__main__":
    main()
