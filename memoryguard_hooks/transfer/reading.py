"""Reading files of notes, and those that they include, into statements that know where they apply."""

import math
import os
from collections.abc import Container, Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from ..governance.authorize import MAX_ITEMS
from ..lifecycle.places import holds
from ..matching.cues.finding import validated
from ..memory import checkouts, followed
from ..memory.context import Context
from ..system.errors import MemoryGuardError
from ..text import front_matter, instructions
from ..text.decoding import NOT_TEXT, decode
from ..text.instructions import EVERYWHERE
from ..text.markdown import FRONT_MATTER, INCLUDE, LeftOut, statements
from ..text.native_notes import Note, description, repeats
from .finding import MAX_FILES, is_notes

MAX_FILE_BYTES = 2**20
MAX_STATEMENTS = 10_000


@dataclass
class Document:
    path: str
    root: str  # The project that it lies in, or else its folder. "" for a host's own files.
    is_instructions: bool  # An instruction file, or one that such a file includes.
    reach: list[str]  # The globs that its folder and its includers give it.
    for_every_project: bool = False  # As a host's own folder holds them.
    stamp: str = ""
    error: str = ""  # Why it was not read.
    notes: list[Note] = field(default_factory=list)
    globs: list[str] = field(default_factory=list)  # Those of its front matter, which come before `reach`.
    includes: list[str] = field(default_factory=list)

    @property
    def paths(self) -> list[str]:
        """The globs that its statements are limited to."""
        found = self.globs or self.reach
        return [] if EVERYWHERE in found else found[:MAX_ITEMS]


def text_of(file: Path) -> str:
    try:
        size = file.stat().st_size
        if not file.is_file():  # Opening a pipe would wait.
            cause = "It is no regular file."
        elif size > MAX_FILE_BYTES:
            cause = f"It is over {MAX_FILE_BYTES >> 20} MiB. Split it."
        else:
            return decode(file.read_bytes())
    except UnicodeError:
        cause = NOT_TEXT
    except OSError as error:
        cause = f"{error.strerror}."
    raise MemoryGuardError("import_invalid", f"{file} cannot be read. {cause}")


class Reader:
    """Reads each file once. What it passes over is added to `left_out`, in sentences."""

    def __init__(self, context: Context, left_out: list[str], budget: float = math.inf) -> None:
        self.context, self.left_out = context, left_out
        self._budget = budget  # The bytes that there is time to parse.
        self.documents: dict[str, Document] = {}
        self.texts: dict[str, str] = {}  # By path, what stands in for a file's own.
        self._room = MAX_STATEMENTS

    def document(self, path: str) -> Document:
        """A file as its name and place describe it, not yet read."""
        is_instructions = instructions.folder_of(path) is not None or path.lower().endswith(".mdc")
        # A link to the file stays one, so that it can be told where it leads.
        real = os.path.join(os.path.realpath(os.path.dirname(path)), os.path.basename(path))
        personal = self._is_personal(path)
        root = "" if personal else self._root(real)
        reach = [instructions.under(_folder(real, root), EVERYWHERE)]
        return Document(real, root, is_instructions, reach, personal and is_instructions)

    def read(self, first: Iterable[Document], *, named: str = "", known: Container[str] = ()) -> None:
        """Read these, and what they include but for the `known` paths. The link `named` may lead anywhere."""
        waiting = list(first)
        self.documents |= {each.path: each for each in waiting}
        for each in waiting:
            try:
                found = self._read(each, trusted=each.path == named)
            except MemoryGuardError as error:
                each.error, found = str(error), []
            for path in found:
                if path not in self.documents and path not in known:
                    waiting.append(self.documents.setdefault(path, self._included(path, each)))
                    named = path if each.path == named and os.path.islink(named) else named
            each.includes = [path for path in found if path in self.documents]
        self._hand_down()

    def _included(self, path: str, outer: Document) -> Document:
        inner = self.document(path)
        if instructions.folder_of(path) is None:  # It applies nowhere by itself.
            inner.reach = []
        if outer.for_every_project or (outer.root and Path(path).is_relative_to(outer.root)):
            inner.root = outer.root
        inner.for_every_project = outer.for_every_project
        return inner

    def _hand_down(self) -> None:
        """A file applies wherever one of its includers does."""
        waiting = list(self.documents.values())
        for outer in waiting:
            for inner in (self.documents[path] for path in outer.includes):
                news = [glob for glob in outer.globs or outer.reach if glob not in inner.reach]
                if news or outer.is_instructions > inner.is_instructions:
                    inner.reach += news
                    inner.is_instructions |= outer.is_instructions
                    waiting.append(inner)

    def _is_personal(self, path: str) -> bool:
        """Whether it is in a host's own folder, as ~/.claude/CLAUDE.md is, and in no worktree there."""
        folders = [provider.config_folder() for provider in self.context.plugins.providers().values()]
        # By its folder, since any repository can hold a link that leads there.
        checkout = checkouts.locate(folder := os.path.dirname(path))
        in_worktree = checkout and checkout.git_directory and holds(folders, os.path.dirname(checkout.root))
        return holds(folders, folder) and not in_worktree

    def _root(self, path: str) -> str:
        here = self.context.checkout
        if here and Path(path).is_relative_to(here.root):
            return here.root
        own = checkouts.locate(os.path.dirname(path))
        return own.root if own else ""

    def _read(self, document: Document, *, trusted: bool) -> list[str]:
        """Fill a document in, and return the paths that it includes."""
        path = document.path
        document.stamp = followed.stamp(path)
        real = os.path.realpath(path)
        if not trusted and (why := self._out_of_bounds(real, document.root)):
            raise MemoryGuardError("import_invalid", f"{path} was not read. It leads to {why}.")
        if real != path and os.path.exists(real):
            return [real]
        text = self.texts[path] if path in self.texts else text_of(Path(path))
        self._budget -= len(text.encode())
        if self._budget < 0:
            raise MemoryGuardError("import_invalid", f"{path} is large: run `memoryguard import` on it.")
        if document.is_instructions and "\n<<<<<<< " in f"\n{text}" and "\n>>>>>>> " in text:
            raise MemoryGuardError("import_invalid", f"{path} was not read. Finish its merge first.")
        passed_over: LeftOut = {}
        notes = statements(text, passed_over)
        if len(notes) > self._room:
            raise MemoryGuardError(
                "import_invalid",
                f"{path} was not imported. One import takes {MAX_STATEMENTS:,} statements: import it alone, "
                "or in parts.",
            )
        self._room -= len(notes)
        keywords = self._front_matter(document, text, passed_over)
        document.notes = [
            note._replace(
                keywords=[each for each in note.keywords or keywords if not repeats(each, note.body)]
            )
            for note in notes
        ]
        found = list(self._includes(document, text, passed_over))
        self.left_out += [
            f"Left out of {path}: {what} (line {', '.join(map(str, lines))})."
            for what, lines in passed_over.items()
            if lines
        ]
        return found

    def _front_matter(self, document: Document, text: str, passed_over: LeftOut) -> list[str]:
        """Give a document its globs, and return its keywords."""
        fields = front_matter.split(text.split("\n"))[0]
        folder = _folder(document.path, document.root)
        for glob in instructions.globs(fields):
            try:
                document.globs.append(
                    validated("path", instructions.under(folder, glob) if glob[0] != "!" else glob)
                )
            except MemoryGuardError:
                passed_over[f"the pattern {glob[:100]}, which a memory's paths cannot hold"] = [1]
        if len(document.globs) > MAX_ITEMS:
            passed_over[f"all patterns but the first {MAX_ITEMS}"] = [1]
        if instructions.is_always_applied(fields):
            passed_over["alwaysApply, since only you make a rule, with `memoryguard rule add`"] = [1]
        unused = [name for name in fields if name not in (*instructions.SCOPE_FIELDS, "description")]
        if passed_over.pop(FRONT_MATTER, None) and unused:
            passed_over[f"the front matter's {', '.join(unused)}"] = [1]
        return description(fields)

    def _includes(self, document: Document, text: str, passed_over: LeftOut) -> Iterator[str]:
        bare = passed_over.get(INCLUDE, [])
        for line, name in instructions.includes(text):
            # A sentence can end right after it, and Cursor starts from the top of the project.
            names = (name, name.rstrip(".,;:!?)。、"))
            folders = (os.path.dirname(document.path), document.root or os.path.dirname(document.path))
            tried = (instructions.included(each, folder) for folder in folders for each in names)
            path = next(filter(os.path.isfile, tried), "")
            if not (path or is_notes(names[1])):
                continue  # A handle, a package or a decorator.
            bare[:] = [each for each in bare if each != line]
            if not path:
                why = "a file that does not exist"
            elif not is_notes(path):
                why = "a file that is neither Markdown nor text"
            elif len(self.documents) >= MAX_FILES:
                why = f"one more than the {MAX_FILES:,} files of an import"
            else:
                why = self._out_of_bounds(os.path.realpath(path), document.root)
            if why:
                passed_over.setdefault(f"@{names[1][:200]}, {why}", []).append(line)
            else:
                yield self.document(path).path

    def _out_of_bounds(self, path: str, root: str) -> str:
        """Whoever wrote a repository must not choose which of the user's other files become memories."""
        context = self.context
        if not (context.caller.operator or any(Path(path).is_relative_to(s.folder) for s in context.sources)):
            return "a file in no authorized source"
        if root and not Path(path).is_relative_to(root):
            return "a file outside the project, which you can import yourself"
        return ""


def _folder(path: str, root: str) -> str:
    """The folder of the project that a file is for, or "" for all of it."""
    inside = root and Path(path).is_relative_to(root)
    return (inside and instructions.folder_of(Path(path).relative_to(root).as_posix())) or ""
