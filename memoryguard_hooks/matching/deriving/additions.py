"""Reading a ban on some text in files: "no console.log in src/"."""

import re
from functools import partial

from .grammar import DETERMINER, KEYWORD, Check, each, excepting, has, is_function_word, items, whole, without
from .paths import FILE_NAME, PROSE, TESTS, is_path, places
from .programs import LIBRARIES
from .quoting import is_quoted, literal

_NOUN = (
    r" (?:statement|call|comment|directive|annotation|decorator|attribute|macro|keyword|type|cast|trigger|tag"
    r"|marker|function|method|block|pragma|suppression|assertion|line|clause|URL|setting|argument|rule"
    r"|casting|helper|element|debugging|usage|key|operator)s?$"
)
_BEFORE = (
    rf"^(?:(?:{DETERMINER}|new|bare|hard-?coded|raw|plain|stray|global|deprecated|debug(?:ging)?|calls? to"
    r"|word|string"
    r"|text) )+"
)
_CODE_BASE = (
    rf"(?:{DETERMINER} )?(?:committed |new )?(?:source |code ?)?"
    r"(?:code|base|crates|sources?|files|(?<=source )file)"
)
_SHIPPED = r"(?:production|library|application|app|non-test|runtime) "
# As plain words these would be found in comments and strings, so each is looked for as code writes it.
_IDIOMS = {
    "any": [": any", "as any", "<any>"],
    "var": ["var * ="],
    "except": ["except:"],
    "unsafe": ["unsafe {", "unsafe fn"],
    **{name: [f"{name}("] for name in ("print", "eval", "exec", "alert", "breakpoint", "panic", "sleep")},
    **{name: [f"{name}("] for name in ("printf", "sprintf", "strcpy", "strcat", "malloc", "fdescribe", "dd")},
    "println": ["println(", "println!"],
    **{name: [f".{name}("] for name in ("unwrap", "expect")},
}
# Queries and iterators have methods of these names too.
_OF_A_TEST = r"\.(only|skip)(?:\(\)?)?"
# What no English word has.
_CODE = (
    r"\w[._:=]+\w|[(!:]$|\(.*\)|\w\{\}|^[@#!.:/_<]|[a-z][A-Z]|^NS[A-Z][a-z]|^\$\.\w|^using namespace \w+$|://"
    r"|-(?:disable|ignore)|import \*"
    r"|^(?:[A-Z]{3,} [A-Z*]+|TODO|FIXME|XXX|HACK|debugger|byebug|noqa|nolint|goto)$"
)
# A call, a dotted name or a keyword's phrase. `TODO(`, `@ts-ignore` and a host's name count in comments too.
_STATEMENT = (
    rf"[\w.:]*[a-z]\w*(?:\(.*|!\(?)|\w+(?:\.\w+)+(?<!\.com|\.net|\.org)"
    rf"|(?:{KEYWORD}) .+|: \w+|debugger|!important"
)
_KIND_OF_IMPORT = (
    rf"^(?:{KEYWORD}|wildcard|star|barrel|default|deep|inline|lazy|namespace)$|(?:ive|ute|ar|ic|al|ed)$|-"
)
_SHOUTING = r"(?!(?:SELECT|INSERT|UPDATE|DELETE|CREATE|ALTER|DROP|TRUNCATE|GRANT) )[A-Z]+ [A-Z]+"
_IMPORTS = ("import {}", "from {} import", "from '{}'", 'from "{}"', "require('{}')", 'require("{}")')


def added(text: str, *, is_written: bool) -> list[Check]:
    """`is_written` says that the verb is about a file's text, as "add" is and "use" need not be."""
    splits = re.finditer(r"(?i) (?:anywhere )?(?:in|to|into|under|inside|within|across|throughout) ", text)
    for things, place in [*((text[: at.start()], text[at.end() :]) for at in splits), (text, "")]:
        scopes = _scopes(place)
        read = partial(_texts, is_written=is_written, is_placed=any("path" in scope for scope in scopes))
        if scopes and (found := each(items(things), read)):
            return [check and {**check, **scope} for check in found for scope in scopes]
    return []


def _scopes(place: str) -> list[Check]:
    if whole(r"any file", place):
        return [{}]
    # A page of prose may well name what the code must not hold.
    if not place or whole(_CODE_BASE, place):
        return [{"except": PROSE}]
    place = "production code" if place == "production" else place
    if shipped := whole(rf"(?:{DETERMINER} )?{_SHIPPED}(.+)", place):
        others = [*TESTS, "scripts/", "examples/"]
        return [excepting(scope, others) for scope in _scopes(shipped[1])]
    # "A Java test" is one of the tests, and text of that language is in no other.
    return [{"path": one} for one in places(re.sub(r"\b[A-Z]\w+ (?=tests?\b)", "", place))]


def _texts(item: str, *, is_written: bool, is_placed: bool) -> list[Check]:
    if said := whole(r"(?:an? |any )?(?:imports? (?:of|from) (\S+)|([a-z`]\S+) imports?)", item):
        module = said[1] or said[2]
        is_a_kind = not said[1] and has(_KIND_OF_IMPORT, literal(module))
        is_a_module = is_quoted(module) or is_placed or module in LIBRARIES
        return _imports(literal(module)) if is_a_module and not is_a_kind else []
    item = without(r" left(?: behind)?$", item)
    head = without(_NOUN, item)
    has_noun, head = head != item, without(_BEFORE, head)
    text = re.sub(r"^(console\.(?:log|error|warn)|TODO|FIXME|print|println|unwrap)s$", r"\1", literal(head))
    if (library := without(r" (?:library|lib|package|module)$|\.js$", text).lower()) in LIBRARIES:
        return _imports(library)
    if method := re.fullmatch(_OF_A_TEST, text):
        owners = [""] if is_placed else ["it", "test", "describe"]
        return [_code(f"{owner}.{method[1]}(") for owner in owners]
    if re.fullmatch(r"(?:console\.|\w+\.[A-Z]\w+)\*", text):  # A family of functions.
        return [_code(f"{text}(")]
    if whole(r"(?:an? )?unsafe (?:function|method|call)s?", item):  # There it is an adjective.
        return []
    if text in _IDIOMS and (has_noun or is_quoted(head) or is_placed or text not in ("any", "except")):
        return [_code(one) for one in _IDIOMS[text]]
    words = text.split()
    plain = sum(word.isalpha() and word.islower() and not re.fullmatch(KEYWORD, word) for word in words)
    is_code = _is_code(text) or bool(words[1:] and re.fullmatch(KEYWORD, words[0]))
    if is_quoted(head):
        is_text = (is_code and plain < 3) or (is_placed and (has_noun or is_written))
    else:
        is_text = _is_code(text) and "`" not in head and (not plain or not words[1:] or text[0] in "#/")
        is_text = is_text and not any(map(is_function_word, words)) and not re.fullmatch(_SHOUTING, text)
    is_file = (
        re.fullmatch(rf"{FILE_NAME}|[\w./]+/", text) if is_placed else is_path(text) and text[:2] != "//"
    )
    is_example = has(r"\b(?:foo|bar|baz|xxx+|(?:camel|snake_|pascal)case|e\.g)\b", text) and text != "XXX"
    if not is_text or is_example or len(text) < 3 or text[0] == "-" or (is_file and text[0] != "."):
        return []
    return [_as_written(text, item)]


def _as_written(text: str, item: str) -> Check:
    """The check for what a rule quotes, without the parts that differ from one use to the next."""
    text = re.sub(r"\((?:\.\.\.|…)?\);?$", "(", text).replace("*", r"\*")
    text = re.sub(r"^from (?:x|X|module|<\w+>) import", "from ... import", text)
    text = re.sub(r"(?:\.\.\.|…)$", "", text).replace("...", "*")
    text = re.sub(r"^(<[a-z]\w*)>$", r"\1", text)  # A tag may have attributes.
    is_run = re.fullmatch(_STATEMENT, text) and not has(r"comment|\b(?:word|string|text|URL)", item)
    return _code(text) if is_run else {"added": text}


def _code(text: str) -> Check:
    """Only running it does harm, so a comment may speak of it."""
    return {"added": text, "only": "code"}


def _is_code(text: str) -> bool:
    return re.search(_CODE, text) is not None and not re.fullmatch(
        r"v?[\d.]+|(?!NS)[A-Z]\w*[a-z]|[A-Z][a-z]+[A-Z]+", text
    )


def _imports(module: str) -> list[Check]:
    if not re.fullmatch(r"[\w@][\w./@-]+", module) or is_function_word(module):
        return []
    forms = _IMPORTS if re.fullmatch(r"[\w.]+", module) else _IMPORTS[2:]
    return [_code(form.format(module)) for form in forms]
