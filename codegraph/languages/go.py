"""Go. A package is a folder, and go.mod says which import path leads to it."""

import posixpath
import re

from tree_sitter import Node

from ..engine.language import UNKNOWN, Call, Expression, Language, Project, children, pick, words
from ..engine.walker import DECLARED, VALUE, Walker
from ._shared import alias, cast, child, declare

_KINDS = {"struct_type": "struct", "interface_type": "interface"}


def _package(walker: Walker, node: Node) -> None:
    apart = " test" if walker.text(pick(node, 0)).endswith("_test") else ""
    walker.join(f"go:{posixpath.dirname(walker.path)}{apart}")


def _import(walker: Walker, node: Node) -> None:
    path = walker.text(pick(node, "path")).strip('"`')
    usual = posixpath.basename(re.sub(r"[./]v\d+$", "", path)).removeprefix("go-").removesuffix("-go")
    name = walker.text(pick(node, "name")) or usual.replace("-", "")
    walker.use(node, ("module", path), {".": "*", "_": ""}.get(name, name))


def _type(walker: Walker, node: Node) -> None:
    name, body = walker.text(pick(node, "name")), pick(node, "type")
    if body is None:
        return
    fields = children(pick(body, 0), "field_declaration") + children(body, "type_elem")
    unnamed = (field for field in fields if not pick(field, "name") and "|" not in walker.text(field))
    embedded = [base for field in unnamed if (base := pick(field, 0))]
    walker.define(node, name, _KINDS.get(body.type, "type"), embedded)
    for field in fields:
        value = walker.instance(pick(field, "type"))
        for label in [walker.text(part) for part in field.children_by_field_name("name")] or [value[-2]]:
            walker.bind(label, value, DECLARED)


def _function(walker: Walker, node: Node) -> None:
    for receiver in children(pick(node, "receiver"), "parameter_declaration"):
        walker.extend(node, walker.expression(pick(receiver, "type"))[-1])
    walker.define(node, walker.text(pick(node, "name")), "function")
    if result := pick(node, "result"):
        # Of several results only the first is followed: the rest are mostly errors and flags.
        first = child("parameter_declaration")(result)
        _bind_outside(walker, VALUE, walker.instance(pick(first, "type") if first else result))


def _bind_outside(walker: Walker, name: str, value: Expression) -> None:
    """A signature's types are read outside it, as `func New(store *store.Store)` needs."""
    walker.scope.names[name] = DECLARED, value, walker.scope.parent or walker.top


def _parameters(walker: Walker, node: Node) -> None:
    for item in node.named_children if node.parent and pick(node.parent, "body") else ():
        value = walker.instance(pick(item, "type")) if item.type == "parameter_declaration" else UNKNOWN
        for name in item.children_by_field_name("name"):
            _bind_outside(walker, walker.text(name), value)


def _variables(walker: Walker, node: Node) -> None:
    left = pick(node, "left") or pick(node, "alias")
    names = left.named_children if left else [n for n in node.children_by_field_name("name") if n.is_named]
    source, declared = pick(node, "right") or pick(node, "value"), pick(node, "type")
    sources = source.named_children if source and source.type == "expression_list" else []
    values = [walker.instance(declared)] * len(names) if declared else map(walker.expression, sources)
    pairs = zip(map(walker.text, names), [*values, *[UNKNOWN] * len(names)], strict=False)
    found = {name: value for name, value in pairs if name != "_"}
    if walker.scope is walker.top:
        for name, value in found.items():
            walker.scope, walker.scopes[:] = walker.top, []  # `var a, b` is two symbols side by side.
            walker.define(node, name, "variable")
            walker.bind(VALUE, value)
    elif not left or any(part.type == ":=" for part in node.children):
        levels, outer = int(node.type != "type_switch_statement"), node.parent
        while outer and outer.type in ("var_declaration", "const_declaration", "var_spec_list", "for_clause"):
            levels, outer = levels + 1, outer.parent
        declare(walker, node, found, levels)


def _new(walker: Walker, node: Node) -> Expression:
    function, arguments = pick(node, "function"), pick(node, "arguments")
    if arguments and function and function.type == "identifier" and walker.text(function) in ("new", "make"):
        made = pick(arguments, 0)
        return walker.instance(made) if made and made.type != "call_expression" else UNKNOWN
    return ()


def _locate(module: str, path: str, project: Project) -> str | None:
    found = []
    for manifest in project.ending("go.mod"):
        match = re.search(r'^[ \t]*module\s+"?([^\s"]+)', project.manifest(manifest) or "", re.MULTILINE)
        if match and f"{module}/".startswith(f"{match[1]}/"):
            root = manifest.removesuffix("go.mod")
            folder = (root + module[len(match[1]) + 1 :]).rstrip("/")
            found.append((len(match[1]), path.startswith(root), len(root), f"go:{folder}"))
    return package if found and project.has(package := max(found)[-1]) else None


GO = Language(
    name="go",
    suffixes=(".go",),
    grammar=("tree_sitter_go", "language"),
    values={"argument_list expression_list": None, "literal_element": 0},
    calls={
        "call_expression": Call("function"),
        "composite_literal": Call("type"),
        "type_conversion_expression": Call("type"),  # Also how `Map[T](x)` is parsed.
    },
    blocks=("func_literal",),
    handlers={
        "package_clause": _package,
        "import_spec": _import,
        "parameter_list type_parameter_list": _parameters,
        "type_spec": _type,
        "type_alias": alias,
        "function_declaration method_declaration method_elem": _function,
        "var_spec const_spec short_var_declaration range_clause receive_statement": _variables,
        "type_switch_statement": _variables,
    },
    identifiers=words("identifier type_identifier package_identifier"),
    members={"selector_expression": ("operand", "field"), "qualified_type": ("package", "name")},
    wrappers={
        "generic_type": "type",
        "pointer_type parenthesized_type parenthesized_expression unary_expression": 0,
    },
    literals=words("interpreted_string_literal slice_type array_type map_type channel_type function_type"),
    expressions={
        "call_expression": _new,
        "type_assertion_expression": cast,
    },
    builtins=words("""any append bool byte cap clear close complex copy delete error float32 float64 imag int
        int8 int16 int32 int64 len make max min new panic print println real recover rune string uint uint8
        uint16 uint32 uint64 uintptr"""),
    builtin_methods=words("""Add Bytes Close Done Err Error Errorf Fatal Fatalf Get Len Load Lock Name Next
        Read Reset RLock Run RUnlock Scan Set Store String Unlock Unwrap Value Wait Write WriteString"""),
    locate=_locate,
)
