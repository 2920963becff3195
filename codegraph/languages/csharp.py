"""C#. A namespace is a package, so it is no part of a symbol's name."""

from tree_sitter import Node

from ..engine.language import UNKNOWN, Binding, Call, Definition, Expression, Language, children, pick, words
from ..engine.walker import Walker
from ._shared import cast, constructor, packages, type_parameter


def _using(walker: Walker, node: Node) -> None:
    name, alias = walker.text(pick(node, -1)), walker.text(pick(node, "name"))
    is_type = alias or any(part.type == "static" for part in node.children)
    walker.use(node, ("module", *name.rsplit(".", 1)) if is_type else ("module", name), alias or "*")


def _namespace(walker: Walker, node: Node) -> None:
    parts: list[str] = []
    inner: Node | None = node
    while inner:
        if inner.type.endswith("namespace_declaration"):
            parts[:0] = walker.text(pick(inner, "name")).split(".")
        inner = inner.parent
    for size in range(1, len(parts)):
        walker.see(("module", ".".join(parts[:size])))
    if parts or not children(node, "namespace_declaration", "file_scoped_namespace_declaration"):
        walker.join("csharp:" + ".".join(parts))


def _bases(node: Node) -> list[Node]:
    bases = [base for clause in children(node, "base_list") for base in clause.named_children]
    return [pick(base, "type") or base for base in bases if base.type not in ("argument_list", "comment")]


def _member(walker: Walker, node: Node) -> Expression:
    """`this` and `base` are not nodes of their own, and `a?.F()` keeps its `a` outside the call."""
    owner = pick(node, "expression")
    if node.type == "member_binding_expression":
        access = node.parent and node.parent.parent
        owner = pick(access, "condition") if access else None
    value = walker.expression(owner) if node.descendant_count < 200 else UNKNOWN
    return *value, walker.text(pick(node, "name")).partition("<")[0]


def _generic(walker: Walker, node: Node) -> Expression:
    """A `Task<Cart>` is nearly always awaited, so it stands for the cart."""
    is_task = walker.text(pick(node, 0)) in ("Task", "ValueTask") and node.descendant_count < 100
    return walker.expression(pick(pick(node, -1) or node, 0)) if is_task else ()


def _chained(walker: Walker, node: Node) -> None:
    walker.call(node, ("name", walker.text(node.children[1]), "constructor"))


def _extension(walker: Walker, node: Node) -> None:
    if any(walker.text(part) == "this" for part in children(node, "modifier")):
        walker.extensions[walker.scope.name] = walker.expression(pick(node, "type"))[-1]


CSHARP = Language(
    name="csharp",
    suffixes=(".cs",),
    grammar=("tree_sitter_c_sharp", "language"),
    definitions={
        "class_declaration record_declaration": Definition("class", bases=_bases),
        "interface_declaration": Definition("interface", bases=_bases),
        "struct_declaration": Definition("struct", bases=_bases),
        "enum_declaration": Definition("enum"),
        "property_declaration": Definition("property", returns="type"),
        "method_declaration": Definition("function", returns="returns"),
        "local_function_statement": Definition("function", returns="type"),
    },
    calls={"invocation_expression": Call("function"), "object_creation_expression": Call("type")},
    bindings={
        "variable_declarator": Binding("name", lambda node: node.parent and pick(node.parent, "type"), 1),
        "foreach_statement": Binding("left", "type"),
        "lambda_expression": Binding("parameters"),
        "parameter declaration_pattern declaration_expression": Binding("name", "type"),
    },
    blocks=words("block lambda_expression foreach_statement"),
    handlers={
        "using_directive": _using,
        "constructor_initializer": _chained,
        "parameter": _extension,
        "type_parameter": type_parameter,
        "constructor_declaration": constructor,
        "compilation_unit namespace_declaration file_scoped_namespace_declaration": _namespace,
    },
    identifiers=words("identifier implicit_parameter this base"),
    members={"qualified_name": ("qualifier", "name")},
    wrappers={
        "generic_name nullable_type parenthesized_expression await_expression postfix_unary_expression": 0
    },
    literals=words("predefined_type array_type string_literal interpolated_string_expression"),
    expressions={
        "generic_name": _generic,
        "cast_expression as_expression": cast,
        "member_access_expression member_binding_expression": _member,
    },
    selves=("this",),
    supers=("base",),
    constructors=("constructor",),
    builtins=words("""Action Array Func Console Convert DateTime Dictionary Directory Enum Exception File Guid
        HashSet IEnumerable IList List Math Path String StringBuilder System Task TimeSpan nameof"""),
    builtin_methods=words("""Add AddRange Any Append Clear Close Contains ContainsKey Count Dispose Equals
        Find First FirstOrDefault GetHashCode GetType IndexOf Insert Invoke OrderBy Read Remove Replace Select
        Split Sum ToArray ToList ToString Trim TryGetValue Where Write WriteLine"""),
    implicit_self=True,
    capital_types=True,
    extension_methods=True,
    locate=packages("csharp:"),
    nested_modules=True,
    global_modules=True,
)
