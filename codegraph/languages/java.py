"""Java."""

import posixpath

from tree_sitter import Node

from ..engine.language import (
    BUILTIN,
    CALL,
    UNKNOWN,
    Binding,
    Call,
    Definition,
    Expression,
    Language,
    children,
    pick,
    words,
)
from ..engine.walker import DECLARED, VALUE, Walker
from ._shared import cast, child, constructor, packages, type_parameter

_NAME = child("identifier", "scoped_identifier", "qualified_identifier")


def qualified(dotted: str, *, is_package: bool = False) -> Expression:
    """Split `a.b.Outer.Inner` where the package ends, which by convention is at the first capital."""
    parts = dotted.replace(" ", "").split(".")
    end = next((n for n, part in enumerate(parts) if part[:1].isupper()), len(parts) - (not is_package))
    return ("module", ".".join(parts[:end]), *parts[end:]) if end else ("name", *parts)


def header(walker: Walker, node: Node) -> None:
    """Read the imports before the package, whose own names hide those from wildcards."""
    for item in children(node, "import_declaration", "import"):
        is_wildcard = any(part.type in ("asterisk", "*") for part in item.children)
        target = qualified(walker.text(pick(item, 0)), is_package=is_wildcard)
        alias = walker.text(pick(item, 1))
        walker.use(item, target, "*" if is_wildcard else alias or target[-1])
    names = [walker.text(_NAME(item)) for item in children(node, "package_declaration", "package_header")]
    walker.join("java:" + (names[0] if names else posixpath.dirname(walker.path) + "/"))


def _bases(node: Node) -> list[Node]:
    clauses = children(node, "superclass", "super_interfaces", "extends_interfaces")
    lists = [part for clause in clauses for part in children(clause, "type_list") or [clause]]
    return [base for part in lists for base in part.named_children if not base.is_extra]


def _anonymous(walker: Walker, node: Node) -> None:
    """The body of `new Task() {...}` is the class `$Task`, which has a `this` of its own."""
    parent = node.parent
    if parent and parent.type == "object_creation_expression" and (base := pick(parent, "type")):
        walker.define(node, "$" + walker.expression(base)[-1], "class", [base])
    elif parent and parent.type == "enum_constant":
        walker.define(node, "$" + walker.text(pick(parent, "name")), "class")


def _constant(walker: Walker, node: Node) -> None:
    walker.bind(walker.text(pick(node, "name")), ("symbol", walker.scope.name, CALL), DECLARED)


def _component(walker: Walker, node: Node) -> None:
    """A record's parameter is both a field and the method that gives it."""
    if walker.scope.kind == "class":
        name, value = walker.text(pick(node, "name")), walker.instance(pick(node, "type"))
        walker.bind(name, value, DECLARED)
        walker.define(node, name, "function")
        walker.bind(VALUE, value)


def _declared_type(node: Node) -> Node | None:
    return pick(node.parent, "type") if node.parent and not pick(node, "dimensions") else None


def _chained(walker: Walker, node: Node) -> None:
    walker.call(node, (*walker.expression(pick(node, "constructor")), "constructor"))


def _reference(walker: Walker, node: Node) -> None:
    """`Cart::total` is as good as a call, and `Cart::new` calls the class."""
    method = (walker.text(pick(node, -1)),) if node.children[-1].is_named else ()
    walker.call(node, (*walker.expression(pick(node, 0)), *method))


def _field(walker: Walker, node: Node) -> Expression:
    text = walker.text(node) if node.end_byte - node.start_byte < 200 else ""
    if text.endswith(".this"):
        return "name", *text.split(".")[:-1], CALL
    return BUILTIN if text.endswith(".class") else ()


JAVA = Language(
    name="java",
    suffixes=(".java",),
    grammar=("tree_sitter_java", "language"),
    definitions={
        "class_declaration record_declaration": Definition("class", bases=_bases),
        "interface_declaration": Definition("interface", bases=_bases),
        "annotation_type_declaration": Definition("interface"),
        "enum_declaration": Definition("enum", bases=_bases),
        "method_declaration": Definition("function", returns="type"),
    },
    calls={"method_invocation": Call("name", "object"), "object_creation_expression": Call("type")},
    bindings={
        "variable_declarator": Binding("name", _declared_type, "value"),
        "resource": Binding("name", "type", "value"),
        "formal_parameter enhanced_for_statement": Binding("name", "type"),
        "instanceof_expression": Binding("name", "right"),
        "type_pattern": Binding(1, 0),
        "catch_formal_parameter": Binding("name"),
        "lambda_expression": Binding("parameters"),
    },
    blocks=words("""block lambda_expression for_statement enhanced_for_statement catch_clause switch_rule
        try_with_resources_statement"""),
    handlers={
        "program": header,
        "class_body": _anonymous,
        "enum_constant": _constant,
        "type_parameter": type_parameter,
        "formal_parameter": _component,
        "method_reference": _reference,
        "explicit_constructor_invocation": _chained,
        "constructor_declaration compact_constructor_declaration": constructor,
    },
    identifiers=words("identifier type_identifier this super"),
    members={"field_access": ("object", "field")},
    wrappers={"generic_type parenthesized_expression": 0, "annotated_type": -1},
    literals=words("string_literal class_literal array_type integral_type floating_point_type boolean_type"),
    expressions={
        "field_access": _field,
        "scoped_type_identifier": lambda walker, node: qualified(walker.text(node)),
        "type_identifier": lambda walker, node: UNKNOWN if walker.text(node) == "var" else (),
        "cast_expression": cast,
    },
    patterns={"inferred_parameters": None},
    selves=("this",),
    supers=("super",),
    constructors=("constructor",),
    builtins=words("""ArrayList Arrays Boolean Byte Character Class Collection Collections Comparable Double
        Enum Error Exception Float HashMap HashSet IllegalArgumentException IllegalStateException Integer
        Iterable Iterator List Long Map Math Object Objects Optional Runnable Runtime RuntimeException Set
        Short Stream String StringBuilder System Thread Throwable"""),
    builtin_methods=words("""accept add addAll append apply charAt clear clone close collect compareTo
        contains containsKey endsWith entrySet equals filter flush forEach format get getClass getKey
        getMessage getName getValue hashCode hasNext indexOf isEmpty isPresent iterator keySet length map name
        next of ordinal orElse print printf println put read remove replace run set size sort split startsWith
        stream substring toArray toList toString trim valueOf values write"""),
    implicit_self=True,
    separate_calls=True,
    guesses_names=False,
    capital_types=True,
    locate=packages("java:"),
    nested_modules=True,
    global_modules=True,
)
