"""Whether a call breaks a check. Most checks are ruled out here, before anything else is loaded."""

from collections.abc import Mapping

from ..system.hints import Any
from .calls import Call


def breaks(check: Mapping[str, Any], call: Call) -> bool:
    """`check` is in the form that `stating.validated` gives."""
    passing = check.get("except", ())
    if "command" in check:
        if not (call.commands and _may_run(check["command"], call)):
            return False
        from .patterns import runs

        return runs(call, check["command"], passing, check.get("branch", ""), check.get("after", ""))
    if not call.writes:
        return False
    if "added" in check:
        return _adds(check, call)
    from .paths import changes

    return changes(call.targets, check["path"], passing, check.get("only", ""))


def _adds(check: Mapping[str, Any], call: Call) -> bool:
    if not any(each.shown or each.edits for each in call.writes):
        return False
    from .added import adds

    text, is_code = check["added"], "only" in check
    if not (adding := {id(each.change) for each in call.rewrites if adds(each, text, is_code=is_code)}):
        return False
    from .paths import covered

    glob, passing = check.get("path", "**"), check.get("except", ())
    return any(id(target.change) in adding and covered(target, glob, passing) for target in call.targets)


def _may_run(pattern: str, call: Call) -> bool:
    """A first look at the pattern's plain words. Where it cannot tell, the answer is yes."""
    from ..text.wrappers import SCRIPT_RUNNERS, is_assignment, spelled, usual

    first, second, *_ = *pattern.split(maxsplit=2), ""
    if is_assignment(first):
        return first.partition("=")[0] in call.commands[-1].variables
    if first == "*" and second.startswith("--") and not any(mark in second for mark in "*$\\'\""):
        # Only git's short options stand for a long one here.
        return second[1:].partition("=")[0].lower() in call.said or any(
            word[:1] in "-+:" and word[1:2].isalpha()
            for command in call.by_program.get("git", ())
            for word in command.words
        )
    if any(mark in first for mark in "*$|\\'\""):
        return True
    program = usual(spelled(first))
    if program in SCRIPT_RUNNERS and second[:1] not in "-|":
        # `python manage.py` is also `./manage.py`.
        return _may_run(second, call)
    if program not in call.by_program:
        return False
    if not second.isalpha() or second.lower() in call.said:
        return True
    if program == "git":  # Most of what agents run and rules name. Its subcommands have one spelling.
        return False
    from .programs import SUBCOMMANDS, UNSAID

    return second in SUBCOMMANDS.get(program, "") or second in UNSAID.get(program, "")
