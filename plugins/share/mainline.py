"""The rules that the default branch has gained since a checkout left it, which hold there too."""

from contextlib import suppress

from memoryguard_hooks import MemoryGuardError
from memoryguard_hooks.transfer import memory_file

from . import files, git
from .watching import DEFAULT_BRANCHES, FOLDER, MAX_FILES, is_ours


def rules_ahead(root: str) -> dict[str, bytes]:
    """The content of each one's file, by its name."""
    listed = git.asked(root, "for-each-ref", "--format=%(refname) %(objectname)", *DEFAULT_BRANCHES)
    tips = dict(line.split() for line in listed.splitlines())
    tip = next((tips[name] for name in DEFAULT_BRANCHES if name in tips), "")
    if not tip or (base := git.asked(root, "merge-base", "HEAD", tip)) == tip:
        return {}
    known = _files(root, base) if base else {}
    new = [(name, blob) for name, blob in _files(root, tip).items() if name not in known][:MAX_FILES]
    contents = git.contents(root, [blob for _, blob in new])
    return {name: contents[blob] for name, blob in new if _is_rule(contents.get(blob, b""))}


def _files(root: str, commit: str) -> dict[str, str]:
    """The id of each one's content, for those that would be read if they were checked out."""
    found = {}
    for entry in filter(None, git.asked(root, "ls-tree", "-lz", f"{commit}:{FOLDER}").split("\0")):
        about, _, name = entry.partition("\t")
        mode, _, blob, size = about.split()
        is_plain = mode.startswith("100") and size.isdigit() and int(size) <= files.MAX_BYTES
        if is_plain and is_ours(name) and files.NAME.fullmatch(name):
            found[name] = blob
    return found


def _is_rule(content: bytes) -> bool:
    with suppress(MemoryGuardError):
        return b"\nrule:" in content and memory_file.parse(content).rule
    return False
