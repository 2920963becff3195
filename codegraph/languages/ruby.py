"""Ruby."""

from tree_sitter import Node

from ..engine.language import (
    CALL,
    NOTHING,
    UNKNOWN,
    Definition,
    Expression,
    Language,
    Project,
    children,
    pick,
    words,
)
from ..engine.walker import ASSIGNED, DECLARED, Walker
from ._shared import beside

_LISTS = "method_parameters block_parameters lambda_parameters exception_variable"


def _type(walker: Walker, node: Node) -> None:
    *outer, name = walker.text(pick(node, "name")).removeprefix("::").split("::")
    for part in outer:
        walker.extend(node, part)
    bases = [base for clause in children(node, "superclass") for base in clause.named_children]
    for call in children(pick(node, "body"), "call"):
        if walker.text(pick(call, 0)) in ("include", "prepend", "extend"):
            bases[:0] = children(pick(call, "arguments"), "constant", "scope_resolution")  # Searched first.
    walker.define(node, name, "class" if node.type == "class" else "trait", bases)


def _own_type(walker: Walker) -> Expression:
    owner = walker.enclosing_type()
    return (owner and owner.itself) or UNKNOWN


def _result(walker: Walker, node: Node) -> Expression:
    name, receiver = walker.text(pick(node, "method")), pick(node, "receiver")
    if receiver is None:
        return (*_own_type(walker), CALL) if name == "new" else ("function", name, CALL)
    owner = walker.expression(receiver) if node.descendant_count < 200 else UNKNOWN
    return (*owner, CALL) if name == "new" else (*owner, name, CALL)


def _call(walker: Walker, node: Node) -> None:
    callee, arguments = _result(walker, node)[:-1], pick(node, "arguments")
    if callee == ("function", "super"):
        return
    if callee in (("function", "require"), ("function", "require_relative")):
        for string in children(arguments, "string"):
            path = walker.text(string).strip("'\"").removesuffix(".rb") + ".rb"
            walker.use(node, ("module", path if callee[1] == "require" else f"./{path}"), "*")
    elif callee in (("function", "attr_reader"), ("function", "attr_accessor")):
        for symbol in children(arguments, "simple_symbol"):
            walker.bind(walker.text(symbol)[1:], UNKNOWN, DECLARED)
    else:
        walker.call(node, callee)


def _super(walker: Walker, node: Node) -> None:
    walker.call(node, ("name", "super", walker.scope.name.rpartition(".")[2]))


def _constant(walker: Walker, node: Node) -> Expression:
    """`::Shop` skips the enclosing modules."""
    return () if pick(node, "scope") else ("package", "ruby:", walker.text(pick(node, "name")))


def _bare(walker: Walker, node: Node) -> None:
    """A name that is no variable is a call, even without parentheses."""
    name, parent = walker.text(node), node.parent
    is_value = parent and node not in (pick(parent, "method"), pick(parent, "name"))
    claims = [scope.names[name][0] for scope in (walker.top, *walker.scopes) if name in scope.names]
    if is_value and ASSIGNED not in claims:
        walker.call(node, ("function", name))


def _assignment(walker: Walker, node: Node) -> None:
    left, value = pick(node, "left"), walker.expression(pick(node, "right"))
    if left and left.type == "instance_variable":
        walker.bind(walker.text(left), value, scope=walker.enclosing_type())
    elif left and left.type == "identifier":
        walker.bind(walker.text(left), value)
    else:
        walker.assign(node, left, value)


def _locate(module: str, path: str, project: Project) -> str | None:
    if module.startswith("."):
        return file if project.has(file := beside(path, module)) else None
    files = project.ending(f"lib/{module}")
    return files[0] if len(files) == 1 else None


RUBY = Language(
    name="ruby",
    suffixes=(".rb", ".rake"),
    grammar=("tree_sitter_ruby", "language"),
    definitions={"method singleton_method": Definition("function")},
    blocks=("block", "do_block", "lambda"),
    handlers={
        "program": lambda walker, node: walker.join("ruby:"),
        "call": _call,
        "identifier": _bare,
        "super": _super,
        "class module": _type,
        "assignment operator_assignment": _assignment,
        _LISTS: Walker.hide,
    },
    identifiers=words("identifier constant instance_variable self"),
    members={"scope_resolution": ("scope", "name")},
    literals=words("string array hash integer float simple_symbol regex"),
    expressions={"call": _result, "scope_resolution": _constant, "nil": lambda walker, node: NOTHING},
    patterns={
        "optional_parameter keyword_parameter splat_parameter hash_splat_parameter block_parameter": "name",
        _LISTS: None,
        "left_assignment_list destructured_parameter": None,
    },
    selves=("self",),
    supers=("super",),
    constructors=("initialize",),
    builtins=words("""Array Dir File Hash JSON Set String Struct Time attr_accessor attr_reader attr_writer
        describe expect extend format include it lambda loop new p prepend print private protected puts
        respond_to? raise super warn"""),
    builtin_methods=words("""add all? any? call class clear close count delete dup each each_with_index empty?
        fetch find first freeze gsub include? inspect is_a? join key? keys last length map match merge name
        nil? pop push read reduce reject select send shift size sort sort_by split strip sub sum to_a to_h
        to_i to_s to_sym values write bytesize flush has_key? merge! method puts respond_to? rewind
        update"""),
    implicit_self=True,
    capital_types=True,
    locate=_locate,
)
