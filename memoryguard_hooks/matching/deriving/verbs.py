"""The verbs that rules forbid with, by what they do to their object."""

from .grammar import whole

RUN = "run|execute|invoke|launch|start"
USE = "use|call|pass|set|do|try|type"
EDIT = "edit|hand-edit|modify|change|touch|alter|update|overwrite|rewrite|write|patch|reformat"
DELETE = "delete|remove|rename|move"
WRITE = "add|put|write|leave|introduce|insert|include|commit|import|hard-code|hardcode"
_OTHERS = (
    "make|create|push|force-push|force|amend|rebase|stash|merge|skip|bypass|publish|install|stage|open|read"
)
_ALL = "|".join((RUN, USE, EDIT, DELETE, WRITE, _OTHERS))

_PLAIN_FORMS = {
    stem + ending: verb
    for verb in _ALL.split("|")
    for stem in (verb.removesuffix("e"), verb + verb[-1])
    for ending in ("ing", "ed")
} | {"modified": "modify", "written": "write", "overwritten": "overwrite", "rewritten": "rewrite"}


def plain_form(word: str) -> str:
    """For "editing" and "edited" that is "edit". Any other word is left as it is."""
    return _PLAIN_FORMS.get(word.lower(), word)


def is_verb(word: str) -> bool:
    return whole(_ALL, plain_form(word)) is not None
