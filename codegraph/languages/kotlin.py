"""Kotlin, which shares its packages with Java."""

from tree_sitter import Node

from ..engine.language import Binding, Call, Expression, Language, children, pick, words
from ..engine.walker import Walker
from ._shared import alias, cast, child, constructor, type_parameter
from .java import JAVA, header, qualified

_TYPE = child("user_type", "nullable_type", "function_type")
# The grammar knows neither context parameters nor guards in `when`, and loses what follows them.
_NEWER = (
    rb"(?m)^[ \t]*context\([^()\n]*\)(?=\s*(?:\w+\s+){0,5}(?:fun|va[lr])\b)"
    rb'|(?<=[\w>?)]) if (?:"[^"\n]*"|(?!->)[^"\n{}]){1,200}+(?=->)'
)


def _class(walker: Walker, node: Node) -> None:
    kind = "interface" if any(part.type == "interface" for part in node.children) else "class"
    items = children(child("delegation_specifiers")(node), "delegation_specifier")
    bases = [
        base
        for item in items
        for part in (item, *item.named_children)
        for base in children(part, "user_type")
    ]
    walker.define(node, walker.text(pick(node, "name")), kind, bases)


def _function(walker: Walker, node: Node) -> None:
    """A type before the name is an extension's receiver, and one after it is the result."""
    if (name := pick(node, "name")) is None:
        return
    scope = walker.define(node, walker.text(name), "function")
    for part in children(node, "user_type", "nullable_type", "function_type"):
        if part.start_byte < name.start_byte:
            scope.itself = walker.expression(part)
            walker.extensions[scope.name] = scope.itself[-1]
        else:
            walker.returns(part)


def _user_type(walker: Walker, node: Node) -> Expression:
    return qualified(".".join(map(walker.text, children(node, "identifier") or [node])))


def _property(walker: Walker, node: Node) -> None:
    variable = child("variable_declaration")(node)
    if variable and not _TYPE(variable):
        walker.claimed.add(variable.id)
        walker.assign(node, pick(variable, 0), walker.expression(child("call_expression")(node)))


def _trailing(walker: Walker, node: Node) -> Expression:
    """`f(x) { ... }` is one call, though parsed as two."""
    inner = pick(node, 0)
    is_split = inner and inner.type == "call_expression" and children(node, "annotated_lambda")
    return walker.expression(inner) if is_split and not children(inner, "annotated_lambda") else ()


KOTLIN = Language(
    name="kotlin",
    suffixes=(".kt", ".kts"),
    grammar=("tree_sitter_kotlin", "language"),
    family="java",
    noise=_NEWER,
    calls={"call_expression": Call(0)},
    bindings={"parameter class_parameter variable_declaration": Binding(child("identifier"), _TYPE)},
    blocks=words("block lambda_literal for_statement"),
    handlers={
        "source_file": header,
        "function_declaration": _function,
        "type_alias": alias,
        "type_parameter": type_parameter,
        "secondary_constructor": constructor,
        "property_declaration": _property,
        "object_literal": lambda walker, node: walker.define(node, "$object", "class"),
        "class_declaration object_declaration": _class,
    },
    identifiers=words("identifier this_expression super_expression"),
    members={"navigation_expression": (0, -1)},
    wrappers={"nullable_type unary_expression parenthesized_expression": 0},
    literals=("string_literal", "number_literal", "function_type"),
    expressions={
        "call_expression": _trailing,
        "user_type": _user_type,
        "as_expression": cast,
    },
    selves=("this",),
    supers=("super",),
    constructors=("constructor",),
    builtins=words("""Any Array Int MutableList MutableMap Pair apply arrayOf check emptyList error lazy
        listOf mapOf mutableListOf mutableMapOf print println repeat require run setOf
        with""").union(JAVA.builtins),
    builtin_methods=words(
        "also any apply copy count find first firstOrNull joinToString last let sumOf"
    ).union(JAVA.builtin_methods),
    implicit_self=True,
    separate_calls=True,
    capital_types=True,
    extension_methods=True,
    locate=JAVA.locate,
)
