"""Reading a prohibition whose checkable part is not the verb's object, but an example, a means or a tool."""

import re

from . import commands
from .acts import act
from .additions import added
from .grammar import CONDITION, DETERMINER, NARROWS, UNREAD, Check, has, items, whole, without
from .objects import direct, of_verb
from .programs import INSTALLERS, JOBS, PROGRAMS, SYSTEM_INSTALLERS, WORDS
from .quoting import literal
from .verbs import RUN

# A command in brackets may be the remedy, as in "never skip the tests (make test)". After these it is not.
_DESTROYS = r"delete|remove|discard|destroy|drop|wipe|kill|purge|prune|tear|throw|deploy|release|rewrite"
_EVADES = r"skip|bypass|disable|ignore|forget|omit|neglect|break|miss|leave|finish|stop"
_EVASIVE_FLAG = r" --?(?:no-|skip|force|insecure|ignore|[kn]\b)|="
# After these, "with" brings in a partner and not a means.
_PAIRS = (
    r"replace|confuse|mix|combine|interfere|compare|conflict|mess|swap|prefix|chain|wrap|bother|break|end"
)
_SILENCES = r"silence|suppress|skip|disable|ignore|focus|mark|debug|log|hide|bypass|print"
# "In Maven builds" only says whose flag it is.
_IN_A_TOOL = rf" in (?:an? |the )?(?:maven|{'|'.join(sorted(PROGRAMS - WORDS))}) (?:build|run|command)s?$"
_ANYTHING = (
    r"anything|things|commands?|files?|code|project|imports|process(?:es)?|databases?|db|codebase|repo"
)


def by_examples(group: str) -> list[Check]:
    """In "never run destructive commands such as rm -rf", the examples are what can be checked."""
    text = without(r",? (?:etc\.?|and so on|(?:or|and) (?:similar|the like))$", group)
    parts = whole(r"(\S+)( .+?)??,? (?:such as|like|including) (.+)", text)
    if not parts:
        return []
    verb, general, examples = parts[1], parts[2] or "", parts[3]
    own = direct(verb + general) or by_means(verb + general)
    is_narrow = CONDITION.search(general) or (has(r"\b(?:that|which)\b", general) and not whole(RUN, verb))
    # After a list, they illustrate its last member only, and that may be something wanted.
    if not own and (is_narrow or ("," in general and not whole(RUN, verb))):
        return []
    found = of_verb(verb, examples)
    if (
        any("added" in check and "path" not in check for check in found)
        and not own
        and verb in ("use", "call", "write", "commit")
    ):
        found = (
            found
            if has(
                r"\b(?:statements|calls|comments|suppressions|directives|unsafe|imports|styles|casts"
                r"|assertions)\b",
                general,
            )
            else []
        )
    if given := commands.flags(examples):
        found = _with_flags(verb + general, given)
    elif not found and not any("path" in check for check in own):
        found = _commands_of(verb, general, examples)
    if not own and has(r"\b(?:full|whole|entire|all)\b", general):
        found = [c and {**c, "except": [f"{c['command']} *"]} for c in found if "command" in c]
    # Examples of files say which ones are meant: "the lock file (uv.lock)".
    if own[1:] and any("path" in check for check in found):
        return found
    return [*own, *found] if found or not NARROWS.search(examples) else []


def _with_flags(purpose: str, given: list[str]) -> list[Check]:
    """For flags that stand without their command: it is the act's, or one that the words name, or any."""
    if own := act(purpose):
        stems = dict.fromkeys(check["command"].split(" -")[0] for check in own)
    else:
        stems = dict.fromkeys(word for word in purpose.lower().split()[1:] if word in PROGRAMS - WORDS)
        stems |= dict.fromkeys(f"git {word}" for word in re.findall(r"\b(commit|push)(?:e?s)?\b", purpose))
        if whole(rf"(?:{RUN}) (?:{DETERMINER} )?containers?", purpose):
            stems = dict.fromkeys(["docker run", "podman run"])
    found = [{"command": f"{stem} {flag}"} for stem in stems for flag in given]
    # After other verbs the flag may be the occasion, as in "avoid rebuilding with --quick".
    if found or not has(rf"^(?:{_DESTROYS}|{_EVADES}|(?:{RUN}) an?y?|force|override|build)\b", purpose):
        return found
    return [{"command": f"* {flag}"} if has(r"^--\w|^-\w{5}", flag) else UNREAD for flag in given]


def _commands_of(verb: str, general: str, examples: str) -> list[Check]:
    """The commands among the examples, if they show the act and not its remedy."""
    found = commands.named(examples)
    listed = "\n".join(check["command"] for check in found if check)
    word = re.escape(verb)
    sign = rf"{_EVASIVE_FLAG}| {word}(?!\S)" if whole(_EVADES, verb) else rf" -| \.$|\||\b{word}\b"
    if verb == "install":
        return _used_for(found, verb)
    is_named = listed.split(" ")[0] in general.lower().split() and not whole(_EVADES, verb)
    return found if is_named or whole(_DESTROYS, verb) or has(f"(?m){sign}", listed) else []


def by_means(group: str) -> list[Check]:
    """In "never skip hooks with --no-verify", the means is what can be checked."""
    parts = whole(r"(.+?) (?:with|using|via|through|by (?:running|using|passing|calling|adding)) (.+)", group)
    if not parts or has(rf"^(?:{_PAIRS})\b|`", parts[1]):
        return []
    purpose, means = without(_IN_A_TOOL, parts[1]), parts[2]
    own = act(purpose)
    if NARROWS.search(purpose) and not own:
        return []
    if given := commands.flags(means):
        return _with_flags(purpose, given)
    named = commands.named(means.replace(" such as -", " -"))
    starts = tuple(f"{literal(item)} " for item in items(means))
    own = [check for check in own if f"{check['command']} ".startswith(starts)]
    if own and not any(" -" in check.get("command", "") for check in named):
        return own  # The act says which use of the command is meant.
    found = _used_for(named, purpose)
    return found or (added(means, is_written=True) if has(rf"^(?:{_SILENCES})\b", purpose) else [])


def by_purpose(group: str) -> list[Check]:
    """For "never use pip to install packages"."""
    task = r" \w+ing\b| (?:tests|type checking|search|searches|installs)$|.*\b(?:package|dep)"
    parts = whole(rf"(use|pass|add|run) (.+?),? (?:to|for(?={task})) (.+)", group)
    if not parts or NARROWS.search(parts[3]) or "`" in parts[3]:
        return []
    if parts[1] == "run" and not has(rf"^(?:install|add|{_DESTROYS})", parts[3]):
        return []  # "Don't run the build to check types" leaves it free for building.
    found = _used_for(commands.named(parts[2]), parts[3])
    return found or (added(parts[2], is_written=True) if has(rf"^(?:{_SILENCES})", parts[3]) else [])


def _used_for(checks: list[Check], purpose: str) -> list[Check]:
    """What is left of `checks` when the commands are forbidden for one purpose: "pip, to install"."""
    is_narrow = has(
        r"\b(?:prod\w*|staging|live|shared|real|remote|other|local|large|main|master|\w{3,}ly)\b", purpose
    )
    is_upkeep = has(r"\b(?:publish|remov|updat|upgrad|global)", purpose)
    installs = has(r"^install\w*(?:$| any| things| stuff)|\b(?:packages?|dependenc\w+|deps)\b", purpose)
    installs = installs and not (is_narrow or is_upkeep)
    found: list[Check] = []
    for check in checks:
        command = check.get("command", "")
        if not command or has(r" -| \| | \.$|=", command):
            found.append(check)
        elif installs and command in (SYSTEM_INSTALLERS if has(r"\bsystem", purpose) else INSTALLERS):
            verbs = dict.fromkeys(["install", INSTALLERS[command]])
            found += [{**check, "command": f"{command} {verb}"} for verb in verbs]
        elif (
            is_narrow
            or len(purpose.split()) > 4
            or (command in PROGRAMS and not _is_all_of(command, purpose))
        ):
            return []
        else:
            found.append(check)
    return found


def _is_all_of(program: str, purpose: str) -> bool:
    """Whether the purpose is all that a program does. "Never delete logs with rm" is about logs."""
    task = without(rf"\b(?:run(?:ning)?|execute|{DETERMINER}|{_ANYTHING})\b ?", purpose)
    if not task:
        return program in ("sudo", "doas")
    jobs = [job for job, names in JOBS.items() if program in names]
    return any(
        whole(rf"(?:auto-?)?(?:{job})[\w-]*(?: check\w*)?", part) for job in jobs for part in items(task)
    )
