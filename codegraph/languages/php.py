"""PHP. A namespace is a package, so it is no part of a symbol's name."""

import re

from tree_sitter import Node

from ..engine.language import (
    NOTHING,
    Binding,
    Call,
    Definition,
    Expression,
    Language,
    Project,
    children,
    pick,
    words,
)
from ..engine.walker import DECLARED, Walker
from ._shared import beside


def _absolute(name: str) -> Expression:
    namespace, _, last = name.lstrip("\\").rpartition("\\")
    return "module", namespace, last


def _namespace(walker: Walker, node: Node) -> None:
    if node.type != "program" or not children(node, "namespace_definition"):
        walker.see(("module", ""))  # A function that the namespace lacks may be a global one.
        walker.join("php:" + walker.text(pick(node, "name")))


def _use(walker: Walker, node: Node) -> None:
    prefix = "".join(walker.text(part) + "\\" for part in children(node, "namespace_name"))
    for item in children(pick(node, "body") or node, "namespace_use_clause"):
        target = _absolute(prefix + walker.text(pick(item, 0)))
        walker.use(item, target, walker.text(pick(item, "alias")) or target[-1])


def _qualified(walker: Walker, node: Node) -> Expression:
    name = walker.text(node)
    first, _, rest = name.partition("\\")
    imported = walker.top.names.get(first, (0, ("",)))[1]
    if imported[0] == "module":
        return _absolute("\\".join((*imported[1:], rest)))
    return _absolute("".join(walker.packages[-1:]).removeprefix("php:") + "\\" + name if first else name)


def _require(walker: Walker, node: Node) -> None:
    if match := re.fullmatch(r"""\w+[ (]*(?:__DIR__ ?\. ?['"]/|['"])([^'"$]+)['"][ )]*""", walker.text(node)):
        walker.use(node, ("module", "./" + match[1]), "*")


def _field(walker: Walker, node: Node) -> None:
    for item in children(node, "property_element") or [node]:
        name = walker.text(pick(item, "name")).lstrip("$")
        if declared := pick(node, "type"):
            walker.bind(name, walker.instance(declared), DECLARED, walker.enclosing_type())


def _bases(node: Node) -> list[Node]:
    traits = children(pick(node, "body"), "use_declaration")
    clauses = traits + children(node, "base_clause", "class_interface_clause")
    return [base for clause in clauses for base in children(clause, "name", "qualified_name")]


def _locate(module: str, path: str, project: Project) -> str | None:
    place = beside(path, module) if module.startswith(".") else f"php:{module}"
    return place if project.has(place) else None


PHP = Language(
    name="php",
    suffixes=(".php",),
    grammar=("tree_sitter_php", "language_php"),
    definitions={
        "class_declaration": Definition("class", bases=_bases),
        "interface_declaration": Definition("interface", bases=_bases),
        "trait_declaration": Definition("trait", bases=_bases),
        "enum_declaration": Definition("enum", bases=_bases),
        "function_definition method_declaration": Definition("function", returns="return_type"),
    },
    calls={
        "function_call_expression": Call("function"),
        "object_creation_expression": Call(0),
        "scoped_call_expression": Call("name", "scope"),
        "member_call_expression nullsafe_member_call_expression": Call("name", "object"),
    },
    bindings={
        "foreach_statement": Binding(1),
        "catch_clause": Binding("name"),
        "assignment_expression": Binding("left", value="right"),
        "simple_parameter property_promotion_parameter": Binding("name", "type"),
    },
    blocks=("arrow_function", "anonymous_function"),
    handlers={
        "namespace_use_declaration": _use,
        "anonymous_class": lambda walker, node: walker.define(node, "$anonymous", "class", _bases(node)),
        "program namespace_definition": _namespace,
        "property_declaration property_promotion_parameter": _field,
        "require_expression require_once_expression include_expression include_once_expression": _require,
    },
    identifiers=("name", "variable_name", "relative_scope"),
    members={"member_access_expression nullsafe_member_access_expression": ("object", "name")},
    wrappers={"named_type optional_type parenthesized_expression": 0},
    expressions={"qualified_name": _qualified, "null": lambda walker, node: NOTHING},
    patterns={"pair by_ref list_literal": None},
    selves=("$this",),
    own_types=("self", "static"),
    supers=("parent",),
    constructors=("__construct",),
    builtins=words("""Closure DateTime Exception PDO array_filter array_keys array_map array_merge array_push
        count date define empty explode implode in_array is_array is_string isset json_decode json_encode max
        min preg_match printf sort sprintf str_replace strlen substr time trim"""),
    builtin_methods=words("add count execute fetch format get getCode getMessage prepare query"),
    capital_types=True,
    locate=_locate,
)
