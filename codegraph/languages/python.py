"""Python."""

import posixpath
import sys

from tree_sitter import Node

from ..engine.language import (
    CALL,
    NOTHING,
    UNKNOWN,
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
from ..engine.walker import DECLARED, IMPORTED, VALUE, Walker

# Annotations that stand for their first argument.
_TRANSPARENT = words("Optional Final ClassVar Annotated")
# Decorators that only describe a function. Any other may keep it, and call it later.
_MARKS = ("staticmethod", "classmethod", "abstractmethod", "overload", "override", "final")


def _module(dotted: str) -> Expression:
    """`..a.b` is spelled "./../a/b", and `a.b` is "a/b"."""
    name = dotted.replace(" ", "").lstrip(".")
    dots = dotted.count(".") - name.count(".")
    parts = [".", *[".."] * (dots - 1)] if dots else []
    return "module", "/".join(parts + (name.split(".") if name else []))


def _import(walker: Walker, node: Node) -> None:
    source = pick(node, "module_name")
    if children(node, "wildcard_import"):
        walker.use(node, _module(walker.text(source)), "*")
    for item in node.children_by_field_name("name"):
        name, alias = walker.text(pick(item, "name") or item), walker.text(pick(item, "alias"))
        if source:
            walker.use(item, (*_module(walker.text(source)), name), alias or name)
        else:
            walker.use(item, _module(name), alias)
            if not alias:
                package = name.partition(".")[0]
                walker.bind(package, _module(package), DECLARED)


def _function(walker: Walker, node: Node) -> None:
    in_class = walker.scope.kind == "class"
    parent = node.parent
    applied = children(parent, "decorator") if parent and parent.type == "decorated_definition" else []
    decorators = [walker.text(decorator) for decorator in applied if in_class]
    is_property = any(text.endswith(("property", ".setter", ".deleter")) for text in decorators)
    owner, name = walker.scope.name, walker.text(pick(node, "name"))
    for decorator in applied:
        if not (is_property or walker.text(decorator).endswith(_MARKS)):
            walker.hand_on(decorator, ("symbol", walker.scope.qualify(name)))
    walker.define(node, name, "property" if is_property else "function")
    walker.returns(pick(node, "return_type"))
    parameters = pick(node, "parameters")
    if in_class and parameters and "@staticmethod" not in decorators:
        first = pick(parameters, 0)
        if first and first.type == "identifier":
            on_class = "@classmethod" in decorators or name in ("__new__", "__init_subclass__")
            receiver = ("symbol", owner) if on_class else ("symbol", owner, CALL)
            walker.bind(walker.text(first), receiver, DECLARED)
        elif walker.text(first) == f"self: {walker.text(pick(node, 'return_type'))}":
            walker.bind(VALUE, ("symbol", owner, CALL), IMPORTED)  # `self: T` with `-> T` is the old `Self`.


def _return(walker: Walker, node: Node) -> None:
    if value := pick(node, 0):
        walker.bind(VALUE, walker.expression(value))


def _hide_target(walker: Walker, node: Node) -> None:
    walker.hide(pick(node, "left"))


def _as(walker: Walker, node: Node) -> None:
    """`with Shop() as shop` binds what `__enter__` returns."""
    name = pick(alias, 0) if (alias := pick(node, "alias")) else None
    if name and name.type == "identifier" and node.parent and node.parent.type == "with_item":
        statement = node.parent.parent and node.parent.parent.parent
        is_async = statement and walker.source.startswith(b"async", statement.start_byte)
        enter = "__aenter__" if is_async else "__enter__"
        walker.bind(walker.text(name), (*walker.expression(pick(node, 0)), enter, CALL))
    else:
        walker.hide(alias)


def _case(walker: Walker, node: Node) -> None:
    """In a pattern a lone name captures, while `a.b` and `A(...)` are looked up."""
    for name in children(node, "dotted_name"):
        if name.named_child_count == 1:
            walker.hide(pick(name, 0))
    for part in children(node, "splat_pattern", "as_pattern"):
        walker.hide(pick(part, -1))


def _generic(walker: Walker, node: Node) -> Expression:
    """`Box[int]` is a Box where a type is expected, but `boxes[0]` could be anything."""
    base = walker.expression(pick(node, 0))
    if base[-1] in _TRANSPARENT:
        argument = pick(node, 1)
        return walker.expression(pick(argument, 0) if argument and node.type == "generic_type" else argument)
    is_type = node.type == "generic_type" or (node.parent is not None and node.parent.type == "type")
    return base if is_type and base[-1] not in ("type", "Type", "Union") else UNKNOWN


def _annotation(walker: Walker, node: Node) -> Expression:
    """Read quotes and `| None`; anything else is an ordinary expression."""
    inner = pick(node, 0)
    if inner and inner.type in ("string", "binary_operator", "union_type"):
        options = [part.strip() for part in walker.text(inner).strip("'\"").split("|")]
        names = [option.partition("[")[0].split(".") for option in options if option != "None"]
        simple = len(names) == 1 and all(map(str.isidentifier, names[0]))
        return ("name", *names[0]) if simple else UNKNOWN
    value = walker.expression(inner)
    if value[-1] == "Self":
        owner = walker.enclosing_type()
        return ("symbol", owner.name) if owner else UNKNOWN
    return UNKNOWN if value[-1] in ("Any", "object") else value


def _bases(node: Node) -> list[Node]:
    bases = children(pick(node, "superclasses"), "identifier", "attribute", "subscript", "call")
    return [(base.type == "subscript" and pick(base, "value")) or base for base in bases]


def _locate(module: str, path: str, project: Project) -> str | None:
    def at(stem: str) -> str | None:
        endings = ("/__init__.py", ".py", "/__init__.pyi", ".pyi")
        return next(filter(project.has, (posixpath.normpath(stem + ending) for ending in endings)), None)

    def is_package(folder: str) -> bool:
        return project.has(posixpath.join(folder, "__init__.py"))

    if module.startswith("."):
        return at(posixpath.join(posixpath.dirname(path), module))
    if module.partition("/")[0] in sys.stdlib_module_names:
        return at(module)
    # The import path is unknown, so look for any folder that holds the module and is no package itself.
    tails = (f"{module}/__init__.py", f"{module}.py")
    roots = {file[: -len(tail)]: file for tail in reversed(tails) for file in project.ending(tail)}
    roots = {root: file for root, file in roots.items() if not root or not is_package(root)}
    if above := [root for root in roots if path.startswith(root.removesuffix("src/"))]:
        return roots[max(above, key=len)]
    # A lone script elsewhere that shares its name with a library is more likely a coincidence.
    files = [file for root, file in roots.items() if is_package(root + module.partition("/")[0])]
    return files[0] if len(files) == 1 else None


PYTHON = Language(
    name="python",
    suffixes=(".py", ".pyi"),
    grammar=("tree_sitter_python", "language"),
    definitions={"class_definition": Definition("class", bases=_bases)},
    calls={"call": Call("function"), "decorator": Call(0)},
    bindings={
        "assignment": Binding("left", "type", "right"),
        "named_expression": Binding("name", value="value"),
        "typed_parameter": Binding(0, "type"),
        "typed_default_parameter": Binding("name", "type"),
    },
    blocks=words("lambda list_comprehension set_comprehension dictionary_comprehension generator_expression"),
    handlers={
        "function_definition": _function,
        "import_statement import_from_statement": _import,
        "return_statement": _return,
        "parameters lambda_parameters": Walker.hide,
        "for_statement for_in_clause": _hide_target,
        "as_pattern": _as,
        "case_pattern keyword_pattern": _case,
    },
    values={
        "argument_list list tuple set expression_list return_statement yield": None,
        "boolean_operator conditional_expression": None,
        "keyword_argument pair default_parameter typed_default_parameter": "value",
        "assignment": "right",
    },
    plain=("attribute", "string", "dotted_name"),
    decorated=("decorated_definition",),
    members={"attribute": ("object", "attribute")},
    wrappers={"parenthesized_expression await": 0, "assignment": "right"},
    literals=words("""string concatenated_string integer float true false list tuple set dictionary
        list_comprehension set_comprehension dictionary_comprehension generator_expression"""),
    expressions={
        "none": lambda walker, node: NOTHING,
        "type": _annotation,
        "subscript generic_type": _generic,
    },
    patterns={
        "default_parameter": "name",
        "parameters lambda_parameters pattern_list tuple_pattern list_pattern tuple list": None,
        "list_splat_pattern dictionary_splat_pattern as_pattern_target": None,
    },
    selves=("self",),
    supers=("super",),
    constructors=("__init__", "__new__"),
    builtins=words("""abs all any ascii bin bool bytearray bytes callable chr classmethod compile complex
        delattr dict dir divmod enumerate eval exec filter float format frozenset globals hasattr hash hex id
        input int isinstance issubclass iter len list locals map max memoryview min object oct open ord pow
        print property range repr reversed round set setattr slice sorted staticmethod str sum super tuple
        vars zip BaseException Exception AttributeError ImportError IndexError KeyError LookupError OSError
        NotImplementedError RuntimeError StopIteration TypeError ValueError Warning"""),
    builtin_methods=frozenset(
        [name for kind in (str, bytes, list, dict, set, int, float) for name in dir(kind)]
    ).union(words("read readline readlines write writelines seek tell flush close match search sub group")),
    locate=_locate,
    standard_modules=sys.stdlib_module_names,
    nested_modules=True,
)
