"""What the engine must be told about a language.

A description's tables map syntax node types to rules; a key may name several, with spaces between them.
The walker turns what the rules select into expressions, and the resolver follows those across files.
An expression is a tuple: a head, its argument, then steps.

    ("name", "shop", "Cart", CALL, "add")    shop.Cart().add, with `shop` looked up in scope
    ("module", "./cart", "Cart")             the member Cart of whatever `locate` finds for "./cart"
    ("symbol", "Cart.add")                   a definition in this file

A step is a member's name, CALL (the result of calling; for a type, an instance of it) or SUPER.
"""

from collections.abc import Callable, Collection, Mapping
from typing import TYPE_CHECKING, NamedTuple, Protocol

from tree_sitter import Node

if TYPE_CHECKING:
    from .walker import Walker

Expression = tuple[str, ...]
CALL, SUPER = "()", "^"
UNKNOWN: Expression = ("unknown", "")  # Its methods are guessed by name.
BUILTIN: Expression = ("builtin", "")  # Nothing reached through it belongs to the project.
NOTHING: Expression = ("nothing", "")  # A null, which says nothing about the variable that holds it.
UNREAD = "\u01c2"  # Stands for bytes in an unknown encoding. To a parser it is a letter.

# Kinds of symbol that have members, bases and instances. The other kinds with a meaning are "function"
# (a "method" or "constructor" inside a type), "namespace", and those that stand for their value.
TYPES = frozenset({"class", "interface", "struct", "enum", "trait", "type"})
VALUED = frozenset({"variable", "property", "alias"})

# Picks a child: by field name, by position among the named children, or by a function.
Selector = str | int | Callable[[Node], Node | None] | None


class Definition(NamedTuple):
    kind: str
    name: Selector = "name"
    returns: Selector = None
    bases: Callable[[Node], list[Node]] | None = None


class Call(NamedTuple):
    function: Selector
    receiver: Selector = None  # For grammars that have no member node inside a method call.


class Binding(NamedTuple):
    """A parameter, variable or field. It hides outer names even when its type and value are unknown."""

    pattern: Selector
    type: Selector = None
    value: Selector = None


class Project(Protocol):
    """All that `locate` may consult. Each question is recorded, and asked again when its answer changes."""

    def has(self, place: str) -> bool:
        """Whether this is a source file, a manifest, or a package that some file has joined."""

    def ending(self, tail: str) -> list[str]:
        """The files whose path is `tail` or ends in "/" + `tail`, sorted."""

    def manifest(self, path: str) -> str | None:
        """The text of a file that `languages.is_manifest` accepts."""

    def files(self, package: str) -> list[str]:
        """The files that have joined a package, sorted."""


class Language(NamedTuple):
    name: str
    suffixes: tuple[str, ...]
    grammar: tuple[str, str]  # A package, and its function that returns the grammar.
    family: str = ""  # Shared by languages that call each other; the name by default.
    noise: bytes = b""  # A pattern for text that would mislead the parser, and is hidden from it.
    has_markup: bool = False  # Its noise is a template, which may call what its script has.

    # What to do on entering a node. One type may be in several tables.
    definitions: Mapping[str, Definition] = {}
    calls: Mapping[str, Call] = {}
    bindings: Mapping[str, Binding] = {}
    blocks: Collection[str] = ()  # Scopes without a name, such as lambdas.
    handlers: Mapping[str, Callable[["Walker", Node], object]] = {}  # Imports, and whatever else is odd.
    # Nodes that hand a value on, and the child that holds it; None for every child. It may be a function.
    values: Mapping[str, Selector] = {}
    plain: Collection[str] = ()  # Not entered when they hold only three tokens, as `a.b` does: it is quicker.
    decorated: Collection[str] = ()  # Parents whose text belongs to the definition inside them.

    # How to read an expression or a type.
    identifiers: Collection[str] = ("identifier",)  # With the nodes for `self` and `super`.
    members: Mapping[str, tuple[Selector, Selector]] = {}  # The object, and the member's name.
    wrappers: Mapping[str, Selector] = {}  # Seen through: parentheses, `await`, pointers, generics.
    literals: Collection[str] = ()  # Values and types that are built in.
    expressions: Mapping[str, Callable[["Walker", Node], Expression]] = {}  # Tried before the others.
    # Nodes that destructure, and the child that holds their names; None for every child.
    patterns: Mapping[str, Selector] = {}

    # What names mean.
    selves: Collection[str] = ()  # The instance: `this`.
    own_types: Collection[str] = ()  # Its type: `Self`.
    supers: Collection[str] = ()
    constructors: Collection[str] = ()
    builtins: Collection[str] = ()
    builtin_methods: Collection[str] = ()  # Never guessed: `items.append()` is most likely a list's.
    implicit_self: bool = False  # A bare name may be a member of an enclosing type.
    separate_calls: bool = False  # A variable does not hide a function of the same name.
    guesses_names: bool = True  # A bare name that nothing declares may still be the project's.
    capital_types: bool = False  # A name with a capital, which is no type of the project, is from outside.
    extension_methods: bool = False  # A type from outside may have the methods in `Walker.extensions`.

    # The file or package that a module, as spelled in the file at a path, stands for.
    locate: Callable[[str, str, Project], str | None] | None = None
    standard_modules: Collection[str] = ()  # Never the project's, even if `locate` finds nothing.
    nested_modules: bool = False  # A member that module "a" lacks may be the module "a/member".
    global_modules: bool = False  # A name that nothing declares may be a module: `std::fs::read`.
    explicit_exports: bool = False  # Other files see only what is given to `Walker.export`.

    def spelt_out(self) -> "Language":
        """The same, with one node type to each key of its tables."""
        return Language._make(_by_type(each) if isinstance(each, dict) else each for each in self)


def _by_type(table: dict[str, object]) -> dict[str, object]:
    return {kind: rule for kinds, rule in table.items() for kind in kinds.split()}


def pick(node: Node, selector: Selector) -> Node | None:
    if isinstance(selector, str):
        return node.child_by_field_name(selector)
    if isinstance(selector, int):
        if selector == 0 and node.named_child_count and (first := node.named_child(0)) and not first.is_extra:
            return first
        children = [child for child in node.named_children if not child.is_extra]
        return children[selector] if -len(children) <= selector < len(children) else None
    return selector(node) if selector else None


def children(node: Node | None, *types: str) -> list[Node]:
    return [child for child in node.named_children if child.type in types] if node else []


def words(text: str) -> frozenset[str]:
    return frozenset(text.split())
