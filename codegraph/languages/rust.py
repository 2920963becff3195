"""Rust. A module is spelled by its path from `crate`, `self`, `super` or a crate's name: "self/cart"."""

import posixpath
import re

from tree_sitter import Node

from ..engine.language import (
    BUILTIN,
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
from ..engine.walker import ASSIGNED, DECLARED, Walker
from ._shared import alias, declare

# These stand for their first argument, so their own methods must not be looked for in it.
_HOLDERS = words("Box Rc Arc Pin Option Result")
_HOLDER_METHODS = words("and_then filter is_err is_none is_ok is_some map map_err ok or or_else take")
_SAME_VALUE = words("as_mut as_ref expect unwrap")
_MARKERS = words("Clone Copy Debug Default Send Sized Sync Unpin")
_TARGETS = ("bin", "tests", "examples", "benches")  # Each file in these folders is a crate.
_CRATE_NAME = re.compile(r'^\[(?:package|lib)\].*\n(?:(?!\[).*\n)*?name\s*=\s*"(.+?)"', re.MULTILINE)


def _path(walker: Walker, parts: list[str]) -> Expression:
    """`self` and `super` count from the innermost `mod name {...}`, and then from the file."""
    if parts[0] not in ("crate", "self", "super"):
        # A variable does not hide a module, just as in other languages it does not hide a function.
        return "function" if parts[0].islower() else "name", *parts
    rest = [part for part in parts if part not in ("crate", "self", "super")]
    inline, ups = [scope.name for scope in walker.scopes if scope.kind == "namespace"], parts.count("super")
    if parts[0] == "crate":
        return "module", "crate", *rest
    if ups < len(inline):
        return "symbol", inline[-1 - ups], *rest
    return "module", "/".join(["self", *["super"] * (ups - len(inline))]), *rest


def _scoped(walker: Walker, node: Node) -> Expression:
    parts = walker.text(node).removeprefix("::").split("::")
    return _path(walker, parts) if all(map(str.isidentifier, parts)) else ()


def _use(walker: Walker, node: Node) -> None:
    pending: list[tuple[list[str], Node | None]] = [([], pick(node, "argument"))]
    while pending:
        prefix, item = pending.pop()
        if item is None or item.is_extra:
            continue
        if item.type == "use_list":
            pending += [(prefix, part) for part in item.named_children]
            continue
        stem = pick(item, "path") if item.type in ("scoped_use_list", "use_as_clause") else item
        parts = prefix + re.findall(r"[\w#*]+", walker.text(stem))
        if item.type == "scoped_use_list":
            pending.append((parts, pick(item, "list")))
        elif path := parts[:-1] if parts[-1:] in (["*"], ["self"]) else parts:
            name = walker.text(pick(item, "alias")) or ("*" if parts[-1] == "*" else path[-1])
            target = _path(walker, path)
            # In `use log::log`, the path cannot start from the name that it declares.
            walker.use(item, ("module", *path) if target[:2] == ("function", name) else target, name)


def _module(walker: Walker, node: Node) -> None:
    name = walker.text(pick(node, "name"))
    if pick(node, "body"):
        walker.define(node, name, "namespace")
    else:
        walker.use(node, ("module", "self/" + walker.scope.qualify(name).replace(".", "/")), name)


def _join(walker: Walker, module: Expression) -> None:
    """A package holds a module's file and the files with `impl` blocks for its types."""
    own = re.sub(r"(/(mod|lib|main))?\.rs$", "", "/" + walker.path)
    start = own[: own.rfind("/src") + 4] if module[1] == "crate" else f"{own}/{module[1][5:]}"
    package = "rust:" + posixpath.normpath(posixpath.join(start.replace("/super", "/.."), *module[2:]))
    if package not in walker.packages:
        walker.join(package, visible=False)


def _impl(walker: Walker, node: Node) -> None:
    written, trait = pick(node, "type"), pick(node, "trait")
    target = walker.expression((pick(written, "type") or written) if written else None)
    origin = walker.top.names.get(target[1], (0, target))[1] if len(target) == 2 else target
    if origin[0] == "module" and origin[1].partition("/")[0] in ("crate", "self") and len(origin) > 2:
        _join(walker, origin[:-1])
    walker.extend(node, target[-1] or walker.text(written), [trait] if trait else []).itself = target


def _holder_method(walker: Walker, node: Node) -> Expression:
    function = pick(node, "function")
    if not function or function.type != "field_expression":
        return ()
    name, owner = walker.text(pick(function, "field")), pick(function, "value")
    if owner is None or owner.type == "self" or name not in _HOLDER_METHODS | _SAME_VALUE:
        return ()
    return walker.expression(owner) if name in _SAME_VALUE and node.descendant_count < 200 else UNKNOWN


def _call(walker: Walker, node: Node) -> None:
    if _holder_method(walker, node):
        walker.claimed.add(node.id)


def _captures(walker: Walker, node: Node) -> list[str]:
    pattern = pick(node, "pattern")
    if pattern and pattern.type == "match_pattern":
        pattern = pick(pattern, 0)  # Without its guard.
    return re.findall(r"(?<!::)\b(?!mut\b|ref\b)[a-z_]\w*\b(?! ?[:(])", walker.text(pattern))


def _let(walker: Walker, node: Node) -> None:
    value, declared = UNKNOWN, pick(node, "type")
    if re.fullmatch(r"(\w+|(Some|Ok)\([\w ]+\))", walker.text(pick(node, "pattern"))):
        value = walker.instance(declared) if declared else walker.expression(pick(node, "value"))
    levels = 2 if node.parent and node.parent.type == "let_chain" else 1
    declare(walker, node, dict.fromkeys(_captures(walker, node), value), levels)


def _arm(walker: Walker, node: Node) -> None:
    walker.block(node)
    for name in _captures(walker, node):
        walker.bind(name, UNKNOWN)


def _generic(walker: Walker, node: Node) -> Expression:
    arguments, name = pick(node, "type_arguments"), walker.expression(pick(node, "type"))
    is_holder = name[-1] in _HOLDERS and node.descendant_count < 100
    return walker.expression(pick(arguments, 0)) if arguments and is_holder else name


def _type_parameter(walker: Walker, node: Node) -> None:
    """A parameter stands for its bound, if it has just one beside the markers."""
    bounds = [bound for bound in _bounds(node) if walker.text(bound) not in _MARKERS]
    value = walker.expression(bounds[0]) if len(bounds) == 1 else UNKNOWN
    walker.bind(walker.text(pick(node, 0)), value, DECLARED if bounds else ASSIGNED)


def _variant(walker: Walker, node: Node) -> None:
    walker.bind(walker.text(pick(node, "name")), ("symbol", walker.scope.name))


def _macro_value(walker: Walker, node: Node) -> Expression:
    return BUILTIN if walker.text(pick(node, "macro")) in ("vec", "format") else UNKNOWN


def _macro(walker: Walker, node: Node) -> None:
    """A macro's arguments are bare tokens, but `assert_eq!(cart.total(), 0)` plainly holds a call."""
    *owner, name = walker.expression(pick(node, "macro"))
    walker.call(node, (*owner, f"{name}!"))
    pending = children(node, "token_tree")
    while pending:
        run = ""
        for token in pending.pop().children:
            if token.type != "token_tree":
                text = walker.text(token)
                run = run + text if text in (".", "::") or run.endswith((".", "::")) else text
                continue
            pending.append(token)
            if token.children[0].type == "(" and re.fullmatch(r"\.?\w+((\.|::)\w+)*", run):
                head, *members = run.split(".")
                start = _path(walker, head.split("::")) if "::" in head else ("name", head)
                if run.rpartition(".")[2] not in _HOLDER_METHODS | _SAME_VALUE:
                    walker.call(token, (*(start if head else UNKNOWN), *members))
            run = ""


def _locate(module: str, path: str, project: Project) -> str | None:
    def file(folder: str) -> str | None:
        endings = (".rs", "/mod.rs", "/lib.rs", "/main.rs")
        return next(filter(project.has, ((folder + ending).lstrip("/") for ending in endings)), None)

    first, *rest = module.split("/")
    folder, name = posixpath.split(path)
    is_root = name in ("lib.rs", "main.rs", "build.rs") or posixpath.basename(folder) in _TARGETS
    if first == "crate":
        while not is_root:
            roots = (posixpath.join(folder, root) for root in ("lib.rs", "main.rs"))
            if (root := next(filter(project.has, roots), None)) or not folder:
                return root
            folder = posixpath.dirname(folder)
        return path
    if first == "self":
        place = folder if is_root or name == "mod.rs" else path.removesuffix(".rs")
        for part in rest:
            place = posixpath.dirname(place) if part == "super" else posixpath.join(place, part)
        return file(place) if rest else path
    for manifest in project.ending("Cargo.toml"):
        names = _CRATE_NAME.findall(project.manifest(manifest) or "")
        if names and names[-1].replace("-", "_") == module:
            return file(manifest.removesuffix("Cargo.toml") + "src")
    return None


def _bounds(node: Node) -> list[Node]:
    return children(pick(node, "bounds"), "type_identifier", "scoped_type_identifier", "generic_type")


RUST = Language(
    name="rust",
    suffixes=(".rs",),
    grammar=("tree_sitter_rust", "language"),
    definitions={
        "struct_item union_item": Definition("struct"),
        "enum_item": Definition("enum"),
        "trait_item": Definition("trait", bases=_bounds),
        "function_item function_signature_item": Definition("function", returns="return_type"),
    },
    values={"arguments array_expression": None, "let_declaration field_initializer": "value"},
    calls={"call_expression": Call("function"), "struct_expression": Call("name")},
    bindings={
        "parameter": Binding("pattern", "type"),
        "field_declaration const_item static_item": Binding("name", "type"),
    },
    blocks=words("closure_expression function_type"),
    handlers={
        "use_declaration": _use,
        "mod_item": _module,
        "impl_item": _impl,
        "call_expression": _call,
        "macro_invocation": _macro,
        "type_item": alias,
        "enum_variant": _variant,
        "type_parameter where_predicate": _type_parameter,
        "closure_parameters": Walker.hide,
        "source_file": lambda walker, node: _join(walker, ("module", "self")),
        "macro_definition": lambda walker, node: walker.define(
            node, f"{walker.text(pick(node, 0))}!", "function"
        ),
        "match_arm for_expression": _arm,
        "let_declaration let_condition": _let,
    },
    identifiers=words("identifier type_identifier field_identifier self"),
    members={
        "field_expression": ("value", "field"),
        "scoped_identifier scoped_type_identifier": ("path", "name"),
    },
    wrappers={
        "reference_type reference_expression dynamic_type abstract_type": -1,
        "generic_function generic_type_with_turbofish bracketed_type qualified_type": 0,
        "await_expression try_expression parenthesized_expression": 0,
    },
    literals=words("string_literal integer_literal array_expression array_type primitive_type"),
    expressions={
        "generic_type": _generic,
        "macro_invocation": _macro_value,
        "call_expression": _holder_method,
        "scoped_identifier scoped_type_identifier": _scoped,
    },
    patterns={"closure_parameters tuple_pattern reference_pattern mut_pattern": None},
    selves=("self",),
    own_types=("Self",),
    builtins=words("""Box Default Err From Into None Ok Option Result Some String Vec drop assert! assert_eq!
        assert_ne! eprintln! format! matches! panic! println! todo! unreachable! vec! write! writeln!"""),
    builtin_methods=words("""and_then any as_bytes as_mut as_ref as_str borrow clear clone cloned cmp collect
        contains contains_key count default entry enumerate eq expect extend filter find first flush fmt from
        get get_mut insert into into_iter is_empty is_err is_none is_ok is_some iter iter_mut join keys last
        len lock map map_err max min new next ok ok_or parse pop push push_str read remove replace send sort
        split starts_with sum take to_owned to_string trim unwrap unwrap_or values write write_all write_fmt
        write_str"""),
    locate=_locate,
    global_modules=True,
)
