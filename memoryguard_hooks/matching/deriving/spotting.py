"""Telling one command, quoted or bare, from prose that looks like it."""

import re

from ..programs import DATABASES
from .grammar import DETERMINER, KEYWORD, has, is_function_word, whole, without
from .programs import PROGRAMS, WORDS
from .quoting import literal
from .verbs import DELETE

FLAG = r"--?\w[\w.-]*(?:=\S+)?"
_SETTING = r"[A-Z][A-Z_]+=\w*"
_SCRIPT = r"\./[\w./-]*\w|[\w./-]+\.(?:sh|bash|ps1)|(?:[\w.-]+/)*(?:bin|scripts?)/[\w./-]*\w"
_NAME = r"[a-z][\w.+-]*|[\w./-]+\.(?:py|js|ts|rb)"
_PLACEHOLDER = r"<[^<>]+>|\{[^{}]+\}|\$\w+|(?<= )(?:path/to\S*|(?!HEAD|POST|PUT|DELETE)[A-Z][A-Z_]*(?!\S))"
_BEFORE = (
    rf"^(?:(?:{DETERMINER}|explicit|plain|bare|raw|direct|system|global|legacy|old|obsolete|deprecated"
    r"|standalone|commands?|(?:globally|system|locally)[- ]installed) )+"
)
_AFTER = r" (?:(?:sub)?commands?|cli|scripts?|tool|binary|flags?|options?|switch|target|stuff|things)$"
# Subcommands are bare stems, so an ending gives prose away: "docker containers", "make existing".
_INFLECTED = r"(?!status|pods|logs|secrets|deps|embed)(?:[a-z]{2,}[^\Ws]s|[a-z]{3,}(?:ing|ed))"
# A countable noun needs an article, so after "run" only these and names can stand without one.
_UNCOUNTED = (
    r"code|software|work|lint|build|test|coverage|cleanup|validation|analysis|sql|data|ahead|server|suite"
)
_SUBCOMMAND = r"deploy|destroy|remove|delete|publish|push|reset|up|down|install|[a-z]+[.:][a-z.:]+"
_ADJECTIVE = r"(?:ive|ous|al|ful|ble|ic|y)$|-|^(?:un|(?:long|full|slow|new|old)$)"


def pattern(item: str, *, is_run: bool = False) -> str:
    """The pattern for one command, or "" if the words may be something else."""
    head = _head(re.sub(r"(?i)^(?:the )?(\S+) (make|just|rake) (?:target|recipe|task)$", r"\2 \1", item))
    text = literal(head).removeprefix("$ ")
    if has(r"^(?:sudo )?(?:rm|chmod|chown|git (?:add|rm)) ", text):  # The shell's star, and not a pattern's.
        text = re.sub(r"(?<= )([.~]?/|\.)?\*(?!\S)", r"\1\\*", text)
    # To a database's client, a word in capitals is a statement.
    text = text if text.split(" ")[0] in DATABASES and "<" not in text else re.sub(_PLACEHOLDER, "*", text)
    words = without(r"(?: (?:\.\.\.|…|\[[^\[\]]*\]))+$", text).split()
    if not words or re.search(r"&|\|\|| =|[;<>()`\"'#]", text):
        return ""
    if "|" in words:
        is_download = words[0] in ("curl", "wget") and words[-1] in ("sh", "bash", "zsh")
        return f"{words[0]} | {words[-1]}" if is_download else ""
    if re.fullmatch(_SETTING, words[0]) and not words[1:]:
        return f"{words[0]}{'*' * words[0].endswith('=')} *"
    is_marked = head.startswith("`")
    if re.match(r"[A-Z][a-z]+ (?!Compose)[A-Z][a-z]", head):  # A product's name: "Expo Router".
        return ""
    words = [word.replace("Compose", "compose") for word in words]
    is_language = whole("python|node|perl", words[0]) and not is_run
    if words[0].lower() in PROGRAMS - WORDS and not (is_marked or is_language):
        words[0] = words[0].lower()
    # Unquoted words may go on with the sentence, and not with the command.
    plain = [word for word in head.split()[1:] if word.isalpha()]
    if len(plain) > 3 or (plain if is_marked else "`" in head and words[0] not in PROGRAMS):
        return ""
    if not is_marked and re.search(r" [A-Z]{2,} [a-z]+\b", head):  # "Git LFS bandwidth" has no placeholder.
        return ""
    # A plural can name a group of subcommands, if a verb follows: "gcloud projects delete".
    is_group = words[0] in PROGRAMS - WORDS and whole(f"{DELETE}|create|update|destroy", words[-1])
    if any(is_function_word(word) or (re.fullmatch(_INFLECTED, word) and not is_group) for word in plain):
        return ""
    is_command = _is_known(words, is_run or is_marked) or _has_its_form(words, is_marked, is_run)
    if not is_command and is_run and head == item and len(plain) == len(words) - 1 > 0:
        is_command = is_stem(words[0]) and not (has(_ADJECTIVE, words[0]) or whole(_UNCOUNTED, words[-1]))
    return " ".join(words) if is_command else ""


def _is_known(words: list[str], is_sure: bool) -> bool:
    if words[0] not in WORDS:
        return words[0] in PROGRAMS
    if is_sure or not words[1:]:
        return is_sure or words[0] == "black"
    return words[0] in ("go", "make", "bundle", "flutter", "php") or bool(whole(_SUBCOMMAND, words[1]))


def _has_its_form(words: list[str], is_marked: bool, is_run: bool) -> bool:
    program, *operands = words
    if re.fullmatch(_SCRIPT, program):
        return True
    if not re.fullmatch(_NAME, program) or is_function_word(program) or re.fullmatch(KEYWORD, program):
        return False
    if any(re.fullmatch(FLAG, word) for word in operands):
        return is_marked or (len(words) < 5 and not re.fullmatch(_INFLECTED, program))
    if is_run:
        # "Never run `build`" means a script or a target, and not a program.
        is_marked = is_marked and (bool(operands) or not whole(f"{_UNCOUNTED}|dev|start|deploy", program))
        if "-" in program and program.split("-")[0] in PROGRAMS - WORDS:  # One of a tool's family.
            return is_marked or not re.fullmatch(_INFLECTED, program.rpartition("-")[2])
        return is_marked or any(re.search(r"\w[_.:]\w", word) for word in words[:2])
    return is_marked and bool(operands) and all(map(is_stem, words))


def is_stem(word: str) -> bool:
    """Whether it could be a subcommand."""
    is_bare = re.fullmatch(r"[a-z]+\d?(?:[:-][a-z]+)*", word) and not re.fullmatch(_INFLECTED, word)
    return bool(is_bare) and not is_function_word(word)


def fragment(item: str) -> str:
    """What may be a part of a command, such as a flag with its value, or "" for prose."""
    item = _head(without(r" together$", item))
    last = item.rpartition(" ")[2]
    if last != item and (is_function_word(last) or re.fullmatch(_INFLECTED, last)):
        return ""
    return re.sub(rf"[ =](?:{_PLACEHOLDER})$", "", literal(item))


def _head(item: str) -> str:
    return without(_AFTER, without(_BEFORE, item))
