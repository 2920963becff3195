"""Swift. A module is a folder in Sources or Tests, or else a folder at the top."""

import re

from tree_sitter import Node

from ..engine.language import Binding, Call, Definition, Language, children, pick, words
from ..engine.walker import Walker
from ._shared import alias, cast, child, packages, type_parameter

_TYPE = child(
    "user_type", "optional_type", "array_type", "dictionary_type", "function_type", "type_annotation"
)
_OPERATIONS = words("additive multiplicative comparison equality conjunction disjunction nil_coalescing")


def _file(walker: Walker, node: Node) -> None:
    for item in children(node, "import_declaration"):
        walker.use(item, ("module", walker.text(pick(item, -1))), "*")
    folders = re.findall(r"(?:^|(?:Sources|Tests)/)(?!Sources/|Tests/)([^/]+)(?=/)", walker.path)
    walker.join("swift:" + "".join(folders[-1:]))


def _type(walker: Walker, node: Node) -> None:
    name, keyword = walker.text(pick(node, "name")), walker.text(pick(node, "declaration_kind"))
    bases = [base for item in children(node, "inheritance_specifier") if (base := pick(item, 0))]
    if keyword == "extension":
        walker.extend(node, name, bases)
    else:
        walker.define(node, name, {"protocol": "interface", "actor": "class"}.get(keyword, keyword), bases)


def _subscript(walker: Walker, node: Node) -> None:
    """`items[0]` is parsed as a call."""
    if (suffix := pick(node, -1)) and walker.source.startswith(b"[", suffix.start_byte):
        walker.claimed.add(node.id)


def _unwrap(walker: Walker, node: Node) -> None:
    for name in node.children_by_field_name("bound_identifier"):
        if name.next_sibling and name.next_sibling.type == "=":
            walker.assign(node, name, walker.expression(name.next_named_sibling))


def _computed(walker: Walker, node: Node) -> None:
    if pick(node, "computed_value") and walker.scope.itself:
        walker.claimed.add(node.id)
        walker.define(node, walker.text(pick(node, "name")), "property")
        walker.returns(_TYPE(node))


def _negated(node: Node) -> Node | None:
    """The operand of `!ready`, but not of `.red`, whose type is left unsaid."""
    return None if node.children[0].type == "." else pick(node, -1)


SWIFT = Language(
    name="swift",
    suffixes=(".swift",),
    grammar=("tree_sitter_swift", "language"),
    definitions={
        "function_declaration protocol_function_declaration": Definition("function", returns=_TYPE),
        "init_declaration": Definition("function", returns=_TYPE),
    },
    calls={"call_expression": Call(0)},
    bindings={
        "property_declaration": Binding(lambda node: pick(pick(node, "name") or node, 0), _TYPE, "value"),
        "for_statement": Binding("item"),
        "parameter lambda_parameter": Binding("name", _TYPE),
    },
    blocks=words("lambda_literal for_statement computed_property"),
    handlers={
        "source_file": _file,
        "property_declaration": _computed,
        "typealias_declaration": alias,
        "type_parameter": type_parameter,
        "call_expression": _subscript,
        "if_statement guard_statement": _unwrap,
        "class_declaration protocol_declaration": _type,
    },
    identifiers=words("simple_identifier self_expression super_expression"),
    members={"navigation_expression": ("target", lambda node: pick(pick(node, "suffix") or node, -1))},
    wrappers={
        "try_expression await_expression": -1,
        # The grammar reads `1 + f(x)` as `(1 + f)(x)`.
        " ".join(f"{kind}_expression" for kind in _OPERATIONS): -1,
        "prefix_expression": _negated,
        "type_annotation optional_type postfix_expression": 0,
    },
    literals=words(
        "line_string_literal array_literal dictionary_literal array_type dictionary_type function_type"
    ),
    expressions={
        "as_expression": cast,
        "user_type": lambda walker, node: (
            "name",
            *map(walker.text, children(node, "type_identifier") or [node]),
        ),
    },
    patterns={"pattern": None},
    selves=("self",),
    own_types=("Self",),
    supers=("super",),
    constructors=("init",),
    builtins=words(
        "Array Bool Data Date Dictionary Double Int Set String URL abs assert fatalError max min print zip"
    ),
    builtin_methods=words("""append compactMap contains decode encode filter first flatMap forEach init insert
        joined map reduce remove removeAll sort sorted split"""),
    implicit_self=True,
    separate_calls=True,
    capital_types=True,
    extension_methods=True,
    locate=packages("swift:"),
)
