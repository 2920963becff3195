"""C and C++. A prototype is no symbol: callers should lead to the code that can change."""

import posixpath
import re

from tree_sitter import Node

from ..engine.language import (
    BUILTIN,
    CALL,
    TYPES,
    UNKNOWN,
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

_KINDS = {"class_specifier": "class", "enum_specifier": "enum"}
_SPECIFIERS = "struct_specifier union_specifier class_specifier enum_specifier"


def _include(walker: Walker, node: Node) -> None:
    """A header also stands for the source file that is named after it."""
    header = walker.text(pick(node, "path"))
    walker.use(node, ("module", header), "*")
    if header.startswith('"') or "/" in header:
        walker.see(("module", header + " source"))


def _declarator(node: Node | None) -> tuple[Node | None, list[str]]:
    """The declared name, and what is wrapped around it from the outside in."""
    layers = []
    while node and node.type.endswith("_declarator"):
        layers.append(node.type)
        node = pick(node, "declarator") or pick(node, -1)
    return node, layers


def _parts(walker: Walker, node: Node | None) -> list[str]:
    text, count = walker.text(node), 1
    while count and "operator" not in text:
        text, count = re.subn(r"<[^<>]*>", "", text)
    return [part.strip() for part in text.split("::") if part] or [""]


def _function(walker: Walker, node: Node) -> None:
    *owner, name = _parts(walker, _declarator(pick(node, "declarator"))[0])
    if owner:
        walker.extend(node, ".".join(owner))
    result = pick(node, "type")
    is_constructor = not result and name == walker.scope.name.rpartition(".")[2]
    if not (result or is_constructor) and name.isupper():  # A macro, as in `TEST(Cart, Empty) {...}`.
        name = "_".join(re.findall(r"\w+", walker.text(pick(node, "declarator"))))
    walker.define(node, "constructor" if is_constructor else name or "operator", "function")
    if result and result.type != "primitive_type":
        walker.returns(result)


def _namespace(walker: Walker, node: Node) -> None:
    """The files of a namespace form a package, and so do cart.h and cart.cpp."""
    for name in filter(None, _parts(walker, pick(node, "name"))):
        walker.define(node, name, "namespace")
    stem = posixpath.splitext(posixpath.basename(walker.path))[0]
    package = f"c:{walker.scope.name or stem + '.*'}"
    if not walker.path.endswith(".c") and package not in walker.packages:
        walker.join(package, visible=False)


def _type(walker: Walker, node: Node) -> None:
    alias = pick(node.parent, "declarator") if node.parent and node.parent.type == "type_definition" else None
    names = [_parts(walker, name)[-1] for name in (pick(node, "name"), _declarator(alias)[0]) if name]
    if names and pick(node, "body"):
        bases = [base for clause in children(node, "base_class_clause") for base in clause.named_children]
        bases = [base for base in bases if base.type != "access_specifier" and not base.is_extra]
        walker.bind(names[-1], ("symbol", walker.scope.qualify(names[0])))
        walker.define(node, names[0], _KINDS.get(node.type, "struct"), bases)


def _variables(walker: Walker, node: Node) -> None:
    declared = pick(node, "type")
    is_global = walker.scope.kind in ("file", "namespace")
    is_prototype = node.type == "parameter_declaration" and walker.scope.kind in TYPES
    for item in () if is_global or is_prototype else node.children_by_field_name("declarator"):
        name, layers = _declarator(item)
        if name and layers[-1:] != ["function_declarator"]:
            is_auto = declared and declared.type == "placeholder_type_specifier"
            value = walker.expression(pick(item, "value")) if is_auto else walker.instance(declared)
            walker.bind(walker.text(name), UNKNOWN if "function_declarator" in layers else value, DECLARED)
            is_object = node.type == "declaration" and layers in ([], ["init_declarator"]) and not is_auto
            if is_object and walker.language.implicit_self:  # In C++, `Cart cart(2);` runs a constructor.
                walker.call(item, walker.expression(declared))


def _qualified(walker: Walker, node: Node) -> Expression:
    if match := re.fullmatch(r"std::(?:unique|shared)_ptr<(?:const )?([\w:]+)>", walker.text(node)):
        return "name", *match[1].split("::")
    parts = _parts(walker, node)
    return BUILTIN if parts[0] == "std" else ("name", *parts)


def _made(walker: Walker, node: Node) -> Expression:
    function = pick(node, "function")
    text = walker.text(function) if function and function.type == "qualified_identifier" else ""
    match = re.fullmatch(r"std::make_(?:unique|shared)<([\w:]+)>", text)
    return ("name", *match[1].split("::"), CALL) if match else ()


def _using(walker: Walker, node: Node) -> None:
    target = walker.expression(pick(node, -1))
    if node.type == "using_declaration" and any(part.type == "namespace" for part in node.children):
        walker.see(target)
    else:
        walker.bind(walker.text(pick(node, "name")) or _parts(walker, pick(node, -1))[-1], target)


def _locate(module: str, path: str, project: Project) -> str | None:
    header = module.removesuffix(" source").strip('"<> ')
    if module.startswith('"'):
        found = [near] if project.has(near := beside(path, header)) else project.ending(header)
    else:
        found = project.ending(f"include/{header}")
    if len(found) == 1 and module.endswith(" source"):
        stem = posixpath.splitext(found[0])[0]
        names = [stem + suffix for suffix in (".c", ".cc", ".cpp", ".cxx")]
        found = list(filter(project.has, names))
        found = found or [file for name in names for file in project.ending(posixpath.basename(name))]
    return found[0] if len(found) == 1 else None


C = Language(
    name="c",
    suffixes=(".c",),
    grammar=("tree_sitter_c", "language"),
    family="c",
    # Macros that export a name, as in `class SHOP_API Cart`.
    noise=rb"(?:(?<=\bclass )|(?<=\bstruct )|(?<=\n))(?:[A-Z][A-Z_]{0,40}_)?(?:API|EXPORT)_?(?= +[A-Za-z])",
    definitions={"preproc_function_def": Definition("function")},
    values={
        "argument_list initializer_list return_statement": None,
        "initializer_pair init_declarator": "value",
        "assignment_expression": "right",
        "pointer_expression": "argument",
    },
    calls={"call_expression": Call("function"), "new_expression": Call("type")},
    blocks=words("compound_statement for_statement for_range_loop lambda_expression"),
    handlers={
        "preproc_include": _include,
        "function_definition": _function,
        "translation_unit namespace_definition": _namespace,
        "using_declaration alias_declaration namespace_alias_definition": _using,
        _SPECIFIERS: _type,
        "declaration field_declaration parameter_declaration for_range_loop": _variables,
    },
    identifiers=words("identifier type_identifier namespace_identifier this"),
    members={"field_expression": ("argument", "field")},
    wrappers={
        _SPECIFIERS: "name",
        "template_type template_function": "name",
        "parenthesized_expression pointer_expression": 0,
        "type_descriptor": "type",
    },
    literals=("primitive_type", "string_literal"),
    expressions={"qualified_identifier nested_namespace_specifier": _qualified, "call_expression": _made},
    selves=("this",),
    constructors=("constructor",),
    builtins=words("""abort assert atoi calloc close exit fclose fflush fgets fopen fprintf fputs fread free
        fwrite getenv malloc memcmp memcpy memmove memset open perror printf puts qsort read realloc snprintf
        sprintf std strcat strchr strcmp strcpy strdup strlen strncmp strncpy strstr time write"""),
    builtin_methods=words("""append at back begin c_str clear count data emplace emplace_back empty end erase
        find front get insert length lock pop pop_back push push_back reserve reset resize size str substr
        swap"""),
    locate=_locate,
)
# A .h file may hold either language, and the C++ grammar reads nearly all C.
CPP = C._replace(
    name="cpp",
    suffixes=(".h", ".cc", ".cpp", ".cxx", ".hh", ".hpp", ".hxx"),
    grammar=("tree_sitter_cpp", "language"),
    implicit_self=True,
)
