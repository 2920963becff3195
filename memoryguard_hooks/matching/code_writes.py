"""The files that an inline script plainly writes."""

import os
import re

from ..text.shell import Command
from ..text.tilde import with_home
from .edits import Change

_WRITING = (
    r"""[,=] ?['"](?:[wax][bt+]{0,2}|>>?)['"]"""
    r"|write_(?:text|bytes)|(?:write|append)(?:Text)?File|File\.write"
    r"|\b(?:unlink|rmtree|rmSync|unlinkSync|os\.remove|os\.rename|touch)\("
)
_FILE = r"""(['"][^'"\0\n]{1,300}['"]|\b\w{1,40})"""  # A path, or a variable.
_WRITTEN = (
    rf"""\bopen\({_FILE}, ?(?:mode=)?['"][wax]|{_FILE}\)?\.(?:write_text|write_bytes|touch)\("""
    rf"""|(?:(?:write|append)(?:Text)?File(?:Sync)?|File\.write)\({_FILE}[,)]"""
)
_REMOVED = (
    rf"""\b(?:unlink|rmtree|rmSync|unlinkSync|os\.remove|os\.rename)\({_FILE}[,)]|{_FILE}\)?\.unlink\(\)"""
)
_ASSIGNED = r"""\b(\w{1,40}) ?= ?(?:(?:pathlib\.)?Path\()?['"]([^'"\0\n]{1,300})['"]\)?\s{0,9}$"""
_MAX_STATEMENT = 2_000


def code_writes(command: Command) -> list[Change]:
    code = " ".join([*command.words[1:], command.stdin or ""])
    statements = re.split("[;\n]", code)
    writing = {statement for statement in statements if re.search(_WRITING, statement)}
    if not writing:
        return []
    found: dict[str, Change] = {}
    variables: dict[str, str] = {}
    for statement in statements[:5_000]:
        start = statement[:_MAX_STATEMENT]
        variables.update(re.findall(_ASSIGNED, start))
        for sought, removes in ((_WRITTEN, False), (_REMOVED, True)) if statement in writing else ():
            for word in map("".join, re.findall(sought, start)):
                if name := word[1:-1] if word[0] in "'\"" else variables.get(word):
                    path = os.path.join(command.cwd, with_home(name))
                    found[path] = Change(path, removes=removes)
    # Any full path in a statement that writes could be the one; where it writes to a variable, any in sight.
    indirect = any(not re.search(r"""\(['"][^'"\n]*[./]""", statement) for statement in writing)
    quoted = re.findall(r"""['"]([~/][^'"\0\n]*)""", code if indirect else "\n".join(sorted(writing)))
    for name in [*quoted, *(word for word in command.words[1:] if indirect and word[:1] == "/")]:
        path = os.path.join(command.cwd, with_home(name))
        found.setdefault(path, Change(path, guessed=True))
    return list(found.values())
