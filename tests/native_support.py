"""A home as a person has it before MemoryGuard: hosts with their own notes."""

import re
from pathlib import Path

OLD_PORT = "The staging database listens on port 5432."
NEW_PORT = "The staging database listens on port 6543."


def put(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return path


def claude_memory(folder):
    return Path.home() / ".claude" / "projects" / re.sub(r"[^A-Za-z0-9]", "-", str(folder)) / "memory"


def codex_memory():
    return Path.home() / ".codex" / "memories"


def topic(text, kind="project"):
    return f"---\nname: note\ndescription: A note\nmetadata:\n  type: {kind}\n---\n{text}\n"


def months_of_notes(project):
    memory = claude_memory(project)
    put(memory / "port.md", topic(OLD_PORT))
    put(memory / "tabs.md", topic("The user indents with tabs.", "user"))
    index = "# Memory\n- [Port](port.md) — staging is on 5432\n- [Tabs](tabs.md) — tabs\n"
    put(memory / "MEMORY.md", f"{index}\n## Build\n- Builds use Bazel.\n- The tests run on Jenkins.\n")
    put(codex_memory() / "MEMORY.md", "- The user likes tea.\n")


def files_under(folder, but=()):
    found = (path for path in folder.rglob("*") if path.is_file() and not {*but} & {*path.parts})
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in found}


def text_under(folder):
    return b"\n".join(files_under(folder).values()).decode()
