"""What only git can tell. A hook asks only after the folder or a branch has changed."""

import io

from memoryguard_hooks.system import git

from .watching import FOLDER


def user_name(root: str) -> str:
    return asked(root, "config", "user.name")


def authors(root: str) -> dict[str, str]:
    """Who last added each file of the folder, by its path."""
    options = ("--diff-filter=A", "--no-renames", "--no-show-signature", "--name-only", "--format=%x00%aN")
    commits = (each.split("\n") for each in asked(root, "log", *options, "--", FOLDER).split("\0")[::-1])
    return {path: author for author, *paths in commits for path in paths}


def ignored_by(root: str) -> str:
    """The line that keeps our files out of commits, as `file:number:pattern`, or "" if there is none."""
    sample = f"{FOLDER}/m_0000000000000000.md"
    # With -v it also names a line that lets a file back in.
    return (
        asked(root, "check-ignore", sample) and asked(root, "check-ignore", "-v", sample).partition("\t")[0]
    )


def contents(root: str, blobs: list[str]) -> dict[str, bytes]:
    """By their ids, less those that a partial clone lacks."""
    output = _run(root, "cat-file", "--batch", stdin="".join(f"{each}\n" for each in blobs)) if blobs else b""
    found, stream = {}, io.BytesIO(output)
    while header := stream.readline().split():
        if header[-1].isdigit():
            found[header[0].decode()] = stream.read(int(header[-1]) + 1)[:-1]
    return found


def asked(root: str, *arguments: str) -> str:
    return _run(root, *arguments).decode(errors="replace").strip()


def _run(root: str, *arguments: str, stdin: str = "") -> bytes:
    return git.ask(root, *arguments, seconds=10, stdin=stdin.encode())[1]
