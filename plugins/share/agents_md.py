"""The team's memories as a marked block of AGENTS.md, for agents that run without MemoryGuard."""

import re
from pathlib import Path

from memoryguard_hooks import MemoryGuardError
from memoryguard_hooks.install.documents import InvalidText
from memoryguard_hooks.install.markdown_text import with_block, without_block
from memoryguard_hooks.text.framing import framed
from memoryguard_hooks.text.markdown import BEGIN
from memoryguard_hooks.transfer.memory_file import MemoryFile

from . import files
from .watching import FOLDER

NAME = "AGENTS.md"
READ_BY_CODEX = 32 * 1024  # Bytes, unless it is told otherwise.
_MAX_BYTES = 2**23
_BOM = "\ufeff"
_SOURCE = f"<!-- Written by `memoryguard share agents-md` from {FOLDER}. Edit the files there. -->"


def block(memories: list[MemoryFile]) -> str:
    """It depends on the files alone, so everybody gets the same."""
    ordered = sorted(memories, key=lambda file: (-file.priority, file.body))
    parts = [_SOURCE]
    for rule, heading in ((True, "## Team rules"), (False, "## Team notes")):
        if items := list(dict.fromkeys(_item(file) for file in ordered if file.rule == rule)):
            parts += [heading, "\n".join(items)]
    return "\n\n".join(parts)


def _item(file: MemoryFile) -> str:
    about = f"\nAbout: {', '.join(f'`{path}`' for path in file.paths)}" * bool(file.paths)
    until = f"\nUntil {file.expires_at[:10]}." * bool(file.expires_at)
    text = "-" + framed("", file.body + about + until).removeprefix("- []")
    # A comment could end our block or hide what follows, and a host reads the file that follows an @.
    text = "\n".join(map(str.rstrip, text.replace("<!--", "<\\!--").split("\n")))
    return re.sub(r"(`[^`\n]*`)|(?<![^\s(*])(@[^\s`]+)", lambda found: found[1] or f"`{found[2]}`", text)


def path(root: str) -> Path:
    """It is often a link to CLAUDE.md, which is followed as long as it stays with the project's documents."""
    target = Path(root, NAME).resolve()
    if (
        not target.is_relative_to(root)
        or target.suffix.lower() != ".md"
        or ".git" in target.relative_to(root).parts
    ):
        raise _refusal(
            "It links to something other than a Markdown file of this project. Make it a plain file."
        )
    return target


def read(root: str) -> str:
    try:
        if not (target := path(root)).exists():
            return ""
        if not target.is_file() or target.stat().st_size > _MAX_BYTES:
            raise _refusal(f"It is no plain file, or is over {_MAX_BYTES >> 20} MiB. Replace it.")
        return target.read_bytes().decode()
    except UnicodeDecodeError:
        raise _refusal("It is not UTF-8. Save it as UTF-8.") from None
    except (OSError, RuntimeError):
        raise _refusal("It cannot be read. Check its permissions and where it links to.") from None


def has_block(text: str) -> bool:
    return BEGIN in text and changed(text, None) != text


def changed(text: str, body: str | None) -> str:
    """`text` with this block, or with none. A block that a formatter has only respaced is left as it is."""
    bom, rest = _BOM * text.startswith(_BOM), text.removeprefix(_BOM)
    try:
        new = bom + (without_block(rest) if body is None else with_block(rest, body))
    except InvalidText as error:
        raise _refusal(f"{f'At line {error.line}, ' if error.line else 'In it, '}{error}.") from None
    return text if _lines(new) == _lines(text) else new


def _lines(text: str) -> list[str]:
    return [line.rstrip() for line in text.splitlines() if line.strip()]


def write(root: str, text: str) -> None:
    if text or Path(root, NAME).is_symlink():
        files.write(path(root), text.encode())
    else:
        path(root).unlink()


def _refusal(message: str) -> MemoryGuardError:
    return MemoryGuardError("share_failed", f"{NAME} is left as it is. {message}")
