"""Bash."""

import re

from tree_sitter import Node

from ..engine.language import Definition, Language, Project, pick, words
from ..engine.walker import Walker
from ._shared import beside

_NAME = r"\w[\w:-]*"


def _command(walker: Walker, node: Node) -> None:
    name = walker.text(pick(node, "name"))
    if name in ("source", "."):
        # In "$(dirname "$0")/lib.sh" or "$ROOT/lib.sh", only what follows the expansion is known.
        path = re.sub(r"""["']""", "", walker.text(pick(node, "argument")))
        walker.use(node, ("module", re.sub(r"^.*(\$\w+|[)}`])/", "", path)), "*")
    elif name == "trap":
        handler = walker.text(pick(node, "argument")).strip("\"'")
        if re.fullmatch(_NAME, handler):
            walker.call(node, ("name", handler))
    elif re.fullmatch(_NAME, name):
        walker.call(node, ("name", name))


def _locate(module: str, path: str, project: Project) -> str | None:
    found = [near] if project.has(near := beside(path, module)) else project.ending(module.removeprefix("./"))
    return found[0] if len(found) == 1 else None


BASH = Language(
    name="bash",
    suffixes=(".sh", ".bash"),
    grammar=("tree_sitter_bash", "language"),
    definitions={"function_definition": Definition("function")},
    handlers={"command": _command},
    builtins=words("""awk basename cat cd chmod command cp curl cut date dirname echo env eval exec exit false
        find git grep head install kill ln ls make mkdir mv printf pwd read return rm sed set shift sleep sort
        tail tar test touch tr trap true type wait wc which xargs"""),
    locate=_locate,
)
