"""A git remote, through a shallow bare clone. The clone is only a cache: any doubt about it deletes it."""

import contextlib
import hashlib
import os
import re
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator, Mapping
from itertools import islice

from . import git, platforms
from .errors import MemoryGuardError

TIMEOUT = 300
_TIP, _NEXT = "refs/memoryguard/tip", "refs/memoryguard/next"
_AT_ONCE = 500
_NO_QUESTIONS = {
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_ASKPASS": "",
    "SSH_ASKPASS": "",
    "SSH_ASKPASS_REQUIRE": "never",
    "GCM_INTERACTIVE": "never",
}


class Remote:
    def __init__(self, url: str, clone: str) -> None:
        self.url, self.clone = url, clone
        self.branch = ""
        self._unfinished = f"{clone}.in-use"

    @contextlib.contextmanager
    def opened(self) -> Iterator[None]:
        if os.path.exists(self._unfinished):  # A killed git leaves locks and half-written files.
            self.discard()
        open(self._unfinished, "wb").close()
        try:
            yield
        except MemoryGuardError:
            self.discard()
            raise
        os.remove(self._unfinished)

    def discard(self) -> None:
        shutil.rmtree(self.clone, ignore_errors=True)

    def fetch(self) -> str:
        """The id of the remote's newest commit, or "" if it has none."""
        if os.path.isdir(self.clone):
            # Such as a branch that is gone, or what a killed sync's git went on writing. Cloning says more.
            with contextlib.suppress(MemoryGuardError):
                self.branch = self._head()
                self._git(
                    "fetch", "--quiet", "--no-tags", "--depth=1", "--", self.url, f"+{self.branch}:{_TIP}"
                )
                return self._git("rev-parse", _TIP).decode().strip()
            self.discard()
        shallow = ("--bare", "--no-local", "--no-tags", "--depth=1", "--no-single-branch", "--template=")
        self._run("clone", "--quiet", *shallow, "--", self.url, self.clone)
        listed = self._git("for-each-ref", "--format=%(refname) %(objectname)", "refs/heads").decode()
        heads = dict(line.split() for line in listed.splitlines())
        self.branch = self._head()
        if heads and self.branch not in heads:  # The remote's default is a branch that nobody has made.
            self.branch = min(heads)
            self._git("symbolic-ref", "HEAD", self.branch)
        return heads.get(self.branch, "")

    def files(self, commit: str) -> dict[str, str]:
        """The id of each file's content, by its path."""
        listed = self._git("ls-tree", "-r", "-z", commit).decode(errors="replace") if commit else ""
        entries = (entry.partition("\t") for entry in listed.split("\0"))
        return {path: about.rpartition(" ")[2] for about, _, path in entries if about.startswith("100")}

    def read(self, ids: list[str]) -> Iterator[bytes]:
        waiting = iter(ids)
        while some := list(islice(waiting, _AT_ONCE)):
            output, at = self._git("cat-file", "--batch", stdin="\n".join([*some, ""]).encode()), 0
            for _ in some:
                start = output.index(b"\n", at) + 1
                at = start + int(output[at:start].split()[2]) + 1
                yield output[start : at - 1]

    def commit(
        self, parent: str, files: Mapping[str, bytes | None], message: str, *, orphan: bool = False
    ) -> str:
        """With `orphan`, it has the parent's files and none of its history. None deletes a file."""

        def data(content: bytes) -> bytes:
            return b"data %d\n%s\n" % (len(content), content)

        signed = f"committer MemoryGuard <memoryguard@localhost> {int(time.time())} +0000"
        script = [f"commit {_NEXT}\nmark :1\n{signed}\n".encode(), data(message.encode())]
        if parent and orphan:
            script.append(b'M 040000 %s ""\n' % self._git("rev-parse", f"{parent}^{{tree}}").strip())
        elif parent:
            script.append(f"from {parent}\n".encode())
        for path, content in files.items():
            quoted = "".join(f"\\{byte:03o}" if byte in b'"\\\n' else chr(byte) for byte in path.encode())
            if content is None:
                script.append(f'D "{quoted}"\n'.encode("latin-1"))
            else:
                script += [f'M 100644 inline "{quoted}"\n'.encode("latin-1"), data(content)]
        script.append(b"\nget-mark :1\n")
        return self._git("fast-import", "--quiet", "--force", stdin=b"".join(script)).decode().strip()

    def push(self, commit: str, parent: str) -> None:
        """Only if the remote is still at `parent`."""
        lease = f"--force-with-lease={self.branch}:{parent}"
        self._git("push", "--quiet", "--no-signed", lease, "--", self.url, f"{commit}:{self.branch}")

    def _head(self) -> str:
        return self._git("symbolic-ref", "HEAD").decode().strip()

    def _git(self, *arguments: str, stdin: bytes = b"") -> bytes:
        return self._run(f"--git-dir={self.clone}", *arguments, stdin=stdin)

    def _run(self, *arguments: str, stdin: bytes = b"") -> bytes:
        environment = git.environment() | ({} if sys.stdin and sys.stdin.isatty() else _NO_QUESTIONS)
        # The user's hooks are for their own repositories, and nothing may go on in the clone after us.
        settings = ["-c", f"core.hooksPath={self.clone}/no-hooks", "-c", "gc.autoDetach=false"]
        try:
            command = [platforms.program("git"), *settings, *arguments]
            done = subprocess.run(command, input=stdin, capture_output=True, env=environment, timeout=TIMEOUT)
        except FileNotFoundError:
            raise failure("git is not installed, or not on the PATH. Install it.") from None
        except subprocess.TimeoutExpired:
            raise failure(f"git got no answer in {TIMEOUT} s. Check the network.") from None
        if done.returncode:
            said = " ".join(re.sub(r"//[^/@\s]+@", "//", done.stderr.decode(errors="replace")).split())[:400]
            raise failure(
                f"git said: {said.rstrip('.')}. Check that `git ls-remote {self.url}` works with no question."
            )
        return done.stdout


def content_id(content: bytes, commit: str) -> str:
    """Git's id for a file's content, in the repository that has this commit."""
    algorithm = "sha1" if len(commit) == 40 else "sha256"
    return hashlib.new(algorithm, b"blob %d\0%s" % (len(content), content), usedforsecurity=False).hexdigest()


def failure(cause: str) -> MemoryGuardError:
    return MemoryGuardError("sync_failed", f"Sync failed, and nothing here is lost. {cause}")
