"""JavaScript, TypeScript, TSX and the scripts of Vue and Svelte, with ES modules and CommonJS."""

from tree_sitter import Node

from ..engine.language import (
    NOTHING,
    TYPES,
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
from ..engine.walker import DECLARED, IMPORTED, Walker
from .javascript_modules import locate

_FUNCTIONS = words("arrow_function function_expression generator_function")
# Type parameters that start a line. With no semicolon before them, the grammar loses what follows.
_SIGNATURE = rb"(?m)^([ \t]+)<(?:[^\n()]*|\n(?:\1[ \t].*\n)++\1)>(?=\()"
# All of a component's file that is not inside a script element.
_MARKUP = rb"""(?s)(?:\A|</script\s*>)(?:<!--.*?(?:-->|\Z)|.)*?(?:<script\b(?:"[^"]*"|'[^']*'|[^>])*+>?|\Z)"""


def _unquoted(walker: Walker, node: Node | None) -> str:
    return walker.text(node).strip("'\"")


def _import(walker: Walker, node: Node) -> None:
    for clause in children(node, "import_require_clause"):
        walker.use(node, ("module", _unquoted(walker, pick(clause, "source"))), walker.text(pick(clause, 0)))
        return
    module = ("module", _unquoted(walker, pick(node, "source")))
    walker.use(node, module)
    for clause in children(node, "import_clause"):
        for default in children(clause, "identifier"):
            walker.use(node, (*module, "default"), walker.text(default))
        for namespace in children(clause, "namespace_import"):
            walker.use(node, module, walker.text(pick(namespace, 0)))
        for named in children(clause, "named_imports"):
            for item in children(named, "import_specifier"):
                name = _unquoted(walker, pick(item, "name"))
                walker.use(item, (*module, name), walker.text(pick(item, "alias")) or name)


def _export(walker: Walker, node: Node) -> None:
    source, declaration = pick(node, "source"), pick(node, "declaration")
    origin = ("module", _unquoted(walker, source)) if source else ("name",)
    if walker.scope is not walker.top:
        return
    if declaration:
        is_default = any(child.type == "default" for child in node.children)
        for item in children(declaration, "variable_declarator") or [declaration]:
            name = walker.text(pick(item, "name"))
            walker.export("default" if is_default else name, ("name", name))
    elif clauses := children(node, "export_clause"):
        if source:
            walker.use(node, origin)
        for item in children(clauses[0], "export_specifier"):
            name = _unquoted(walker, pick(item, "name"))
            walker.export(_unquoted(walker, pick(item, "alias")) or name, (*origin, name))
    elif namespaces := children(node, "namespace_export"):
        walker.use(node, origin)
        walker.export(walker.text(pick(namespaces[0], 0)), origin)
    elif source:
        walker.use(node, origin, "*")
    else:
        _export_value(walker, node, "default", pick(node, -1))


def _export_value(walker: Walker, node: Node, name: str, value: Node | None) -> None:
    if value and (value.type in _FUNCTIONS or value.type in ("class", "object")):
        own_name = walker.text(pick(value, "name")) or name
        walker.export(name, ("symbol", walker.scope.qualify(own_name)))
        if not _define_value(walker, node, own_name, value):
            walker.define(node, own_name, "variable")
    else:
        walker.export(name, walker.expression(value))


def _define_value(walker: Walker, node: Node, name: str, value: Node | None) -> bool:
    """Make a function or class that is written as a value the symbol `name`."""
    if not (value and name and (value.type in _FUNCTIONS or value.type == "class")):
        return False
    walker.claimed.update((node.id, value.id))
    if value.type == "class":
        walker.define(node, name, "class", _bases(value))
    else:
        _open_function(walker, node, name, value)
    return True


def _open_function(walker: Walker, node: Node, name: str, function: Node) -> None:
    outer = walker.scope
    scope = walker.define(node, name, "function") if name else walker.block(node)
    if function.type != "arrow_function" and outer.kind not in TYPES and outer.itself in (None, UNKNOWN):
        scope.itself = UNKNOWN  # Such a function has a `this` of its own.
    walker.hide(pick(function, "parameter"))
    walker.returns(pick(function, "return_type"))


def _function(walker: Walker, node: Node) -> None:
    is_value = node.type in _FUNCTIONS
    _open_function(walker, node, "" if is_value else _unquoted(walker, pick(node, "name")), node)
    if is_value:
        walker.hide(pick(node, "name"))
    elif node.type == "method_definition" and any(child.type in ("get", "set") for child in node.children):
        walker.scope.kind = "property"


def _object(walker: Walker, node: Node) -> None:
    """The methods of `const api = {...}` are members of `api`, and are not in scope as bare names."""
    owner, parent = walker.scope, node.parent or node
    scope = walker.block(node)
    scope.kind = "object"
    if parent.type == "pair" or parent.type.endswith("field_definition"):
        scope.name = owner.qualify(_key(walker, parent))
    elif not owner.name or owner.kind in TYPES:
        scope.name = owner.qualify("<object>")  # Or its methods would pass for their namesakes outside.
    elif owner.kind == "variable" and parent.type != "arguments":
        for item in children(node, "shorthand_property_identifier"):
            walker.bind(walker.text(item), ("name", walker.text(item)), DECLARED, owner)
        scope.itself = ("symbol", owner.name)


def _key(walker: Walker, node: Node) -> str:
    return _unquoted(walker, pick(node, "key") or pick(node, "property") or pick(node, "name"))


def _member(walker: Walker, node: Node) -> None:
    _define_value(walker, node, _key(walker, node), pick(node, "value"))


def _variable(walker: Walker, node: Node) -> None:
    target, value = pick(node, "name"), pick(node, "value")
    if target is None:
        return
    if target.type == "identifier" and _define_value(walker, node, walker.text(target), value):
        return
    source = walker.expression(value)
    if value is None and pick(node, "type") is None:
        walker.claimed.add(node.id)
        walker.assign(node, target, NOTHING)
    elif target.type == "object_pattern":
        claim = IMPORTED if source[0] == "module" else DECLARED
        for item in children(target, "shorthand_property_identifier_pattern", "pair_pattern"):
            key, local = pick(item, "key") or item, pick(item, "value") or item
            if not local.named_child_count:
                walker.bind(walker.text(local), (*source, walker.text(key)), claim)
    elif source[0] == "module":
        walker.bind(walker.text(target), source, IMPORTED)


def _assignment(walker: Walker, node: Node) -> None:
    left, value = pick(node, "left"), pick(node, "right")
    match walker.expression(left):
        case ("name", "module", "exports"):
            _export_value(walker, node, "default", value)
        case ("name", "module", "exports", name) | ("name", "exports", name):
            _export_value(walker, node, name, value)
        case ("name", owner, "prototype", name) if value and value.type in _FUNCTIONS:
            walker.extend(node, owner)
            _define_value(walker, node, name, value)
        case ("name", "this", _):
            walker.assign(node, left, walker.expression(value))
        case ("name", name):
            walker.reassign(name, walker.expression(value))


def _parameter(walker: Walker, node: Node) -> None:
    """`constructor(private store: Store)` also declares a field."""
    if any(child.type in ("accessibility_modifier", "readonly") for child in node.children):
        name, value = walker.text(pick(node, "pattern")), walker.instance(pick(node, "type"))
        walker.bind(name, value, DECLARED, walker.enclosing_type())


def _required(walker: Walker, node: Node) -> Expression:
    function, arguments = pick(node, "function"), pick(node, "arguments")
    is_import = function and not function.named_child_count and walker.text(function) in ("require", "import")
    if is_import and (strings := children(arguments, "string")):
        return "module", _unquoted(walker, strings[0])
    return ()


def _call(walker: Walker, node: Node) -> None:
    if module := _required(walker, node):
        walker.use(node, module)


def _element(walker: Walker, node: Node) -> None:
    """`<Cart/>` calls Cart, while `<div/>` calls nothing."""
    component = walker.expression(pick(node, "name"))
    if component[-1][:1].isupper():
        walker.call(node, component)


def _fallback(node: Node) -> Node | None:
    """The right side of `given ?? ours`."""
    operator = pick(node, "operator")
    return pick(node, "right") if operator and operator.type in ("??", "||", "&&") else None


def _generic(walker: Walker, node: Node) -> Expression:
    name, arguments = pick(node, "name"), pick(node, "type_arguments")
    transparent = arguments and walker.text(name) in ("Promise", "Readonly", "Partial")
    return walker.expression(pick(arguments, 0) if arguments and transparent else name)


def _union(walker: Walker, node: Node) -> Expression:
    options = [option for option in node.named_children if walker.text(option) not in ("null", "undefined")]
    return walker.expression(options[0]) if len(options) == 1 else UNKNOWN


def _bases(node: Node) -> list[Node]:
    found = [part for clause in children(node, "class_heritage") for part in clause.named_children]
    found += children(node, "extends_type_clause")
    bases = [
        base for part in found for base in (part.named_children if part.type.endswith("_clause") else [part])
    ]
    return [base for base in bases if base.type not in ("type_arguments", "comment")]


JAVASCRIPT = Language(
    name="javascript",
    suffixes=(".js", ".jsx", ".mjs", ".cjs"),
    grammar=("tree_sitter_javascript", "language"),
    family="javascript",
    definitions={
        "class class_declaration abstract_class_declaration": Definition("class", bases=_bases),
        "interface_declaration": Definition("interface", bases=_bases),
        "enum_declaration": Definition("enum"),
        "type_alias_declaration": Definition("type"),
        "internal_module": Definition("namespace"),
        "method_signature abstract_method_signature": Definition("function", returns="return_type"),
        "function_signature": Definition("function", returns="return_type"),
    },
    calls={
        "call_expression": Call("function"),
        "new_expression": Call("constructor"),
        "decorator": Call(0),
    },
    bindings={
        "variable_declarator public_field_definition": Binding("name", "type", "value"),
        "field_definition": Binding("property", value="value"),
        "property_signature": Binding("name", "type"),
        "required_parameter optional_parameter": Binding("pattern", "type"),
        "for_in_statement": Binding("left"),
        "catch_clause": Binding("parameter"),
    },
    blocks=words("for_statement for_in_statement catch_clause if_statement function_type constructor_type"),
    handlers={
        "import_statement": _import,
        "export_statement": _export,
        "variable_declarator": _variable,
        "assignment_expression": _assignment,
        "call_expression": _call,
        "object": _object,
        "formal_parameters": Walker.hide,
        "required_parameter optional_parameter": _parameter,
        "jsx_opening_element jsx_self_closing_element": _element,
        "pair field_definition public_field_definition": _member,
        "function_declaration generator_function_declaration method_definition": _function,
        " ".join(_FUNCTIONS): _function,
    },
    values={
        "arguments array object jsx_expression return_statement ternary_expression": None,
        "binary_expression": _fallback,
        "arrow_function": "body",
        "pair variable_declarator field_definition public_field_definition": "value",
        "assignment_expression assignment_pattern": "right",
    },
    identifiers=words("""identifier type_identifier property_identifier private_property_identifier
        shorthand_property_identifier shorthand_property_identifier_pattern this this_type super"""),
    members={"member_expression": ("object", "property"), "nested_type_identifier": ("module", "name")},
    wrappers={
        "as_expression": -1,
        "parenthesized_expression await_expression non_null_expression": 0,
        "satisfies_expression type_annotation": 0,
    },
    literals=words("string template_string number regex true false array array_type tuple_type"),
    expressions={
        "call_expression": _required,
        "generic_type": _generic,
        "union_type": _union,
        "null undefined": lambda walker, node: NOTHING,
    },
    patterns={
        "pair_pattern": "value",
        "assignment_pattern object_assignment_pattern": "left",
        "formal_parameters object_pattern array_pattern rest_pattern": None,
    },
    selves=("this",),
    supers=("super",),
    constructors=("constructor",),
    builtins=words("""Array BigInt Boolean Buffer Date Error Event FormData Function Intl JSON Map Math Number
        Object Promise Proxy Record Reflect RegExp Request Response Set String Symbol TypeError URL
        URLSearchParams WeakMap WeakSet alert clearInterval clearTimeout confirm console decodeURIComponent
        document encodeURIComponent fetch isFinite isNaN localStorage navigator parseFloat parseInt process
        require setInterval setTimeout structuredClone window describe it test expect"""),
    builtin_methods=words("""add addEventListener append appendChild apply at bind call catch charAt clear
        click close concat delete emit endsWith entries every exec fill filter finally find findIndex flat
        flatMap focus forEach get getAttribute has hasOwnProperty includes indexOf join json keys lastIndexOf
        map match next on padEnd padStart pop preventDefault push querySelector querySelectorAll reduce remove
        removeEventListener repeat replace replaceAll reverse search set setAttribute shift slice some sort
        splice split startsWith substring test text then toFixed toLowerCase toString toUpperCase trim unshift
        valueOf values write"""),
    locate=locate,
    explicit_exports=True,
)
TYPESCRIPT = JAVASCRIPT._replace(
    name="typescript",
    suffixes=(".ts", ".mts", ".cts"),
    grammar=("tree_sitter_typescript", "language_typescript"),
    noise=_SIGNATURE,
)
TSX = JAVASCRIPT._replace(name="tsx", suffixes=(".tsx",), grammar=("tree_sitter_typescript", "language_tsx"))
VUE = TYPESCRIPT._replace(name="vue", suffixes=(".vue",), noise=_MARKUP, has_markup=True)
SVELTE = VUE._replace(name="svelte", suffixes=(".svelte",))
