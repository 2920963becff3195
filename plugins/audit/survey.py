"""All that the caller may have audited, and a record of what was left out."""

import os
from collections.abc import Callable
from functools import cached_property
from pathlib import Path

from memoryguard_hooks import Context
from memoryguard_hooks.memory.recall import Memories
from memoryguard_hooks.memory.records import OPEN, visible
from memoryguard_hooks.operations.arguments import pages
from memoryguard_hooks.storage.tables import Row
from memoryguard_hooks.system.errors import explained

from .files import INSTRUCTIONS, Tree
from .text import Text, composed

_USER_FOLDERS = ("rules", "user_rules", "skills")
_PAGE = 1_000


class Survey:
    """What rules look at. `scripts` are the files that come with `skills`; `documents` are the library's.

    What is in databases is read on first use, so that explaining one finding reads only what its rule needs.
    """

    def __init__(self, context: Context, folder: Path | None) -> None:
        self.context, self.folder = context, folder
        self.root = Path(context.checkout.root) if context.checkout else None
        self.instructions: list[Text] = []
        self.skills: list[Text] = []
        self.scripts: list[Text] = []
        self.trees: dict[Path, Tree] = {}
        self._gaps: list[Row] = []
        self._read: set[str] = set()
        self._project_files()
        self._user_files()

    def skip(self, area: str, place: str, reason: str) -> None:
        """Say that something was not covered."""
        self._gaps.append({"area": area, "place": place, "reason": reason})

    def coverage(self) -> Row:
        areas = {"instructions": self.instructions, "skills": self.skills, "scripts": self.scripts}
        files = [{"area": area, "place": text.name} for area, texts in areas.items() for text in texts]
        counts = {area: len(texts) for area, texts in areas.items()}
        counts |= {"memories": len(self.memories), "documents": len(self.documents)}
        counts["databases"] = sum(file["state"] != "busy" for file in self.storage["files"])
        # Ignored folders can be many, and must not crowd out a file that could not be read.
        gaps = sorted(self._gaps, key=lambda gap: gap["area"] == "folders")
        return {
            "workspace": self.name(self.folder, relative=False) if self.folder else None,
            "covered": counts,
            "files": files,
            "not_covered": gaps,
            "not_covered_total": len(gaps),
        }

    def name(self, path: Path, *, relative: bool = True) -> str:
        """From the top of the checkout, so that every worktree gives the same finding ids."""
        if relative and self.root and path.is_relative_to(self.root):
            path = path.relative_to(self.root)
        elif relative and path.is_relative_to(Path.home()):
            path = "~" / path.relative_to(Path.home())
        return composed(os.fsencode(path.as_posix()).decode(errors="backslashreplace"))

    def _skip_path(self, path: Path, reason: str) -> None:
        self.skip("folders" if os.path.isdir(path) else "files", self.name(path), reason)

    def _project_files(self) -> None:
        if not self.folder or not self.root:
            self.skip("files", "project", "No project is open: the home directory is not one.")
            return
        tops = [self.root] if self.context.caller.operator else [Path(s.folder) for s in self.context.sources]
        if not any(self.folder.is_relative_to(top) for top in tops):
            but = ", outside its authorized folders," if tops else ""
            reason = (
                f"This project's files{but} may not be read until the user runs `memoryguard source add`."
            )
            self.skip("files", self.name(self.folder), reason)
        for top in sorted(tops):
            related = self.folder.is_relative_to(top) or top.is_relative_to(self.folder)
            if related and not any(map(top.is_relative_to, self.trees)):
                tree = Tree(top, self._skip_path)
                tree.walk(top)
                self._take(tree, self.folder)

    def _user_files(self) -> None:
        if not self.context.caller.operator:
            self.skip("files", "user-level files", "Only the user's own `memoryguard audit` reads them.")
            return
        hosts = self.context.plugins.providers().values()
        for top in dict.fromkeys([*(Path(host.config_folder()) for host in hosts), Path.home() / ".agents"]):
            # People link these to a dotfiles repository.
            tree = Tree(top, self._skip_path, follow_links=True)
            tree.files += filter(os.path.lexists, (top / name for name in sorted(INSTRUCTIONS)))
            for folder in filter(os.path.isdir, (top / name for name in _USER_FOLDERS)):
                tree.walk(folder)
            self._take(tree, top)

    def _take(self, tree: Tree, under: Path) -> None:
        self.trees.setdefault(tree.top, tree)
        for kind, path in tree.wanted(under):
            if (real := os.path.realpath(path)) not in self._read:
                self._read.add(real)
                if text := tree.read(path, self.name(path)):
                    getattr(self, kind).append(text)

    @cached_property
    def storage(self) -> Row:
        storage: Row = self.context.call("storage_audit", thorough=False)
        for file in storage["files"]:
            if file["state"] == "busy":
                self.skip("databases", file["name"], file["error"])
        return storage

    @cached_property
    def memories(self) -> list[Row]:
        return self._stored("memories", self._load_memories)

    @cached_property
    def documents(self) -> list[Row]:
        return self._stored("documents", self._load_documents)

    @cached_property
    def _is_readable(self) -> bool:
        """Reading would create a missing file and migrate an old one."""
        files, store = self.storage["files"], self.context.store_path
        for file in files:
            if file["state"] == "outdated" or (file["path"] == store and file["state"] != "ok"):
                remedy = "Run `memoryguard upgrade` if it is outdated, or else `memoryguard doctor`."
                self.skip(
                    "memories", "memories and knowledge", f"{file['name']} is {file['state']}. {remedy}"
                )
                return False
        return any(file["path"] == store for file in files)

    def _stored(self, area: str, load: Callable[[], list[Row]]) -> list[Row]:
        try:
            return load() if self._is_readable else []
        except Exception as error:  # noqa: BLE001 - the other areas go on
            self.skip(area, area, str(explained(error, self.context.home, f"the audit of {area}")))
            return []

    def _load_memories(self) -> list[Row]:
        view = Memories(self.context, OPEN)
        numbers = sorted(number for shelf in view.shelves for number in view.entries(shelf))
        # The view keeps to the group and the project, and knows nothing of audiences.
        return [record for record in map(view.record, numbers) if record and visible(self.context, record)]

    def _load_documents(self) -> list[Row]:
        if "knowledge_documents" not in self.context.app.catalog.operations:
            self.skip(
                "documents", "knowledge", "The knowledge plugin is off. See `memoryguard plugins list`."
            )
            return []
        listings = pages(self.context, "knowledge_documents", limit=_PAGE)
        documents = [document for listing in listings for document in listing["items"]]
        for document in documents:
            document["place"] = self.name(Path(document["path"]))
            if document["error"]:
                self.skip("documents", document["place"], document["error"])
        return [document for document in documents if not document["error"]]
