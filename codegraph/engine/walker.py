"""One pass over a syntax tree, collecting the scopes, definitions and references of a file."""

from collections.abc import Iterable
from typing import Any

from tree_sitter import Node

from .language import BUILTIN, CALL, NOTHING, TYPES, UNKNOWN, UNREAD, Expression, Language, pick

# When a scope binds a name twice, the stronger claim wins; equal claims that differ cancel out.
ASSIGNED, DECLARED, IMPORTED, DEFINED = range(4)
# Names that no source can spell: a symbol's value or result, its bases and the field that shares its name,
# then those of a file.
VALUE, BASES, FIELD, STARS, PACKAGES, EXPORT = "=", "^", ":", "*", "@", "+"
MAX_STEPS = 16
MAX_SCOPES = 100


class Scope:
    """A file, definition or block. `name` is the qualified name of the nearest definition."""

    __slots__ = ("depth", "itself", "kind", "name", "names", "parent")

    def __init__(self, parent: "Scope | None", kind: str, name: str, depth: int) -> None:
        self.parent, self.kind, self.name, self.depth = parent, kind, name, depth
        # Each name's claim, its expression, and the scope in which to read that.
        self.names: dict[str, tuple[int, Expression, Scope]] = {}
        # The type that `self` is an instance of, where this scope changes it.
        self.itself: Expression | None = None

    def qualify(self, name: str) -> str:
        return f"{self.name}.{name}" if self.name else name


class Walker:
    """Its public methods are what a description's handlers call. A scope lasts until the walk leaves
    the node that was being visited when it was opened.
    """

    def __init__(self, language: Language, path: str, source: bytes) -> None:
        self.language, self.path, self.source = language.spelt_out(), path, source
        self.top = self.scope = Scope(None, "file", "", -1)
        self.scopes: list[Scope] = []  # Every open scope but the file's.
        self.named: list[Scope] = [self.top]
        self.spans: list[tuple[Scope, str, int, int, int, int]] = []  # Own name, lines, bytes.
        self.references: list[tuple[str, Scope, Expression, int]] = []
        self.bases: list[tuple[Scope, Expression, int]] = []
        self.stars: list[tuple[Scope, Expression]] = []
        self.packages: list[str] = []
        self.fields: dict[str, tuple[Expression, Scope]] = {}  # Kept even where a method hides the name.
        self.extensions: dict[str, str] = {}  # Methods added to a type from afar, and that type's name.
        self.claimed: set[int] = set()  # Ids of nodes that a handler has dealt with; rules skip them.
        self.partial = False
        self._depth = 0

    def walk(self, root: Node) -> None:
        language = self.language
        rules = {kind: [handler] for kind, handler in language.handlers.items()}
        for kinds, rule in (
            (language.values, Walker._on_values),
            (language.definitions, Walker._on_definition),
            (language.blocks, Walker.block),
            (language.bindings, Walker._on_binding),
            (language.calls, Walker._on_call),
        ):
            for kind in kinds:
                rules.setdefault(kind, []).append(rule)
        self.partial = root.has_error
        cursor, depth, scopes, plain = root.walk(), 0, self.scopes, frozenset(language.plain)
        down, across, claimed = cursor.goto_first_child, cursor.goto_next_sibling, self.claimed
        while True:
            node: Any = cursor.node
            if (kind := node.type) in rules and node.is_named:
                self._depth = depth
                if len(scopes) < MAX_SCOPES:
                    for action in rules[kind]:
                        if not claimed or node.id not in claimed:
                            action(self, node)
                else:
                    self.partial = True
            if not (kind in plain and node.descendant_count <= 4) and down():
                depth += 1
                continue
            while True:
                while self.scope.depth == depth:
                    scopes.pop()
                    self.scope = scopes[-1] if scopes else self.top
                if across():
                    break
                if not cursor.goto_parent():
                    return
                depth -= 1

    def text(self, node: Node | None) -> str:
        """A node's text on one line."""
        text = self.source[node.start_byte : node.end_byte].decode("utf-8", "replace") if node else ""
        return text if text.isidentifier() else " ".join(text.split())

    def expression(self, node: Node | None) -> Expression:
        language, head = self.language, UNKNOWN
        steps: list[str] = []
        while node is not None and len(steps) < MAX_STEPS:
            kind = node.type
            if kind in language.expressions and (special := language.expressions[kind](self, node)):
                head = special  # An empty one leaves the node to the tables.
                break
            if kind in language.identifiers:
                head = ("name", self.text(node))
                break
            if kind in language.members:
                owner, member = language.members[kind]
                steps.append(self.text(pick(node, member)))
                node = pick(node, owner)
            elif kind in language.calls:
                steps.append(CALL)
                function, receiver = language.calls[kind]
                if receiver is not None and (target := pick(node, receiver)):
                    steps.append(self.text(pick(node, function)))
                    node = target
                else:
                    node = pick(node, function)
            elif kind in language.wrappers:
                node = pick(node, language.wrappers[kind])
            else:
                head = BUILTIN if kind in language.literals else UNKNOWN
                break
        if language.separate_calls and head[0] == "name" and len(head) == 2 and steps[-1:] == [CALL]:
            head = ("function", head[1])
        return (*head, *reversed(steps))

    def instance(self, type_node: Node | None) -> Expression:
        return (*self.expression(type_node), CALL)

    def define(self, node: Node, name: str, kind: str, bases: Iterable[Node] = ()) -> Scope:
        """Record a symbol that spans `node`, and open its scope."""
        if not name or UNREAD in name:  # After a syntax error, the parser may make up an empty one.
            self.partial |= bool(name)
            return self.block(node)
        outer = self.scope
        if kind == "function" and (outer.kind in TYPES or outer.kind == "extension"):
            kind = "constructor" if name in self.language.constructors else "method"
        scope = self._open(kind, outer.qualify(name))
        self.named.append(scope)
        if outer.kind == "extension" and self.language.extension_methods:
            self.extensions[scope.name] = outer.name.rpartition(".")[2]
        if kind != "extension":
            self.bind(name, ("symbol", scope.name), DEFINED, outer)
        if kind in TYPES:
            scope.itself = ("symbol", scope.name)
        self.bases += [(scope, self.expression(base), base.start_point[0] + 1) for base in bases]
        whole = node
        while self.language.decorated and (parent := whole.parent) and parent.type in self.language.decorated:
            whole = parent
        row, column = node.end_point
        lines = node.start_point[0] + 1, row + bool(column)
        self.spans.append((scope, name, *lines, whole.start_byte, whole.end_byte))
        return scope

    def returns(self, type_node: Node | None) -> None:
        """Give the function or property that is open its declared result, if it has one."""
        if type_node:
            self.bind(VALUE, self.instance(type_node), DECLARED)

    def extend(self, node: Node, name: str, bases: Iterable[Node] = ()) -> Scope:
        """Open a scope that adds members to a type defined elsewhere in this file or its package."""
        scope = self.define(node, name, "extension", bases)
        scope.itself = ("name", *name.split("."))
        return scope

    def block(self, node: Node) -> Scope:
        return self._open("block", self.scope.name)

    def bind(self, name: str, value: Expression, claim: int = ASSIGNED, scope: Scope | None = None) -> None:
        """Give a name a value in `scope`. The value is read in the current scope, which is the default."""
        if not name:
            return
        scope = scope or self.scope
        if claim == DECLARED and scope.kind in TYPES:
            self.fields[scope.qualify(name)] = value, self.scope
        names = scope.names
        old = names.get(name)
        if old is None or claim > old[0] or (claim == old[0] and old[1] == NOTHING):
            names[name] = claim, value, self.scope
        elif claim == old[0] < IMPORTED and value not in (old[1], NOTHING):
            names[name] = claim, UNKNOWN, self.scope

    def assign(self, node: Node, target: Node | None, value: Expression, claim: int = ASSIGNED) -> None:
        """Bind a name, each name in a pattern, or a field of `self`. At the top, a name is a symbol."""
        language = self.language
        if target is None:
            return
        if target.type in language.identifiers:
            name, scope = self.text(target), self.scope
            if scope.kind not in ("file", "namespace"):
                self.bind(name, value, claim)
            elif known := self._variable(scope, name):
                self.bind(VALUE, value, claim, known)
            elif name not in scope.names or scope.names[name][0] < IMPORTED:
                self.define(node, name, "variable")
                self.bind(VALUE, value, claim)
        elif target.type in language.members:
            field = self.expression(target)
            if len(field) == 3 and field[1] in language.selves and (owner := self.enclosing_type()):
                self.bind(field[2], value, claim, owner)
        else:
            self.hide(target)

    def reassign(self, name: str, value: Expression) -> None:
        """Give another value to a name in whichever scope has declared it."""
        if scope := next((scope for scope in (*self.scopes[::-1], self.top) if name in scope.names), None):
            known = self._variable(scope, name)
            self.bind(VALUE if known else name, value, ASSIGNED, known or scope)

    def hide(self, pattern: Node | None) -> None:
        """Bind each name in a pattern to an unknown value."""
        language, pending = self.language, [pattern]
        while pending:
            if (part := pending.pop()) is None:
                continue
            if part.type in language.identifiers:
                self.bind(self.text(part), UNKNOWN)
            elif part.type in language.patterns:
                inner = language.patterns[part.type]
                pending += part.named_children if inner is None else [pick(part, inner)]

    def enclosing_type(self) -> Scope | None:
        scope = next((scope for scope in reversed(self.scopes) if scope.itself), None)
        return scope if scope and scope.itself != UNKNOWN else None

    def call(self, node: Node, callee: Expression) -> None:
        self.references.append(("call", self.scope, callee, node.start_point[0] + 1))

    def hand_on(self, node: Node, value: Expression) -> None:
        """Record that a value is passed or stored. It counts if it turns out to be a function or class."""
        self.references.append(("value", self.scope, value, node.start_point[0] + 1))

    def use(self, node: Node, target: Expression, name: str = "") -> None:
        """Record an import, and bind it to `name`. The name "*" brings in all of its members."""
        self.references.append(("import", self.scope, target, node.start_point[0] + 1))
        if name == STARS:
            self.see(target)
        elif name:
            self.bind(name, target, IMPORTED)

    def see(self, target: Expression) -> None:
        """Bring a module's members into the file without an import. Later ones hide earlier ones."""
        self.stars.append((self.scope, target))

    def export(self, name: str, value: Expression) -> None:
        self.bind(EXPORT + name, value, IMPORTED, self.top)

    def join(self, package: str, *, visible: bool = True) -> None:
        """Add this file's definitions to a package, such as "go:net/http", that `locate` can return.

        Its files can add members to each other's types. If `visible`, they also see each other's names.
        """
        self.packages.append(package)
        if visible:
            self.see(("package", package))

    def _open(self, kind: str, name: str) -> Scope:
        self.scope = Scope(self.scope, kind, name, self._depth)
        self.scopes.append(self.scope)
        return self.scope

    def _variable(self, outer: Scope, name: str) -> Scope | None:
        claim, _, scope = outer.names.get(name, (ASSIGNED, UNKNOWN, outer))
        return scope if claim == DEFINED and scope.kind == "variable" else None

    def _on_definition(self, node: Node) -> None:
        kind, name, returns, bases = self.language.definitions[node.type]
        self.define(node, self.text(pick(node, name)), kind, bases(node) if bases else ())
        self.returns(pick(node, returns))

    def _on_binding(self, node: Node) -> None:
        pattern, type_, value = self.language.bindings[node.type]
        # A type that says nothing, such as `var`, leaves it to the value.
        if (declared := pick(node, type_)) and (instance := self.instance(declared))[:2] != UNKNOWN:
            self.assign(node, pick(node, pattern), instance, DECLARED)
        else:
            self.assign(node, pick(node, pattern), self.expression(pick(node, value)))

    def _on_call(self, node: Node) -> None:
        if (result := self.expression(node))[-1] == CALL:
            # In a chain over several lines, a call stands where its name does.
            callee = pick(node, self.language.calls[node.type].function) or node
            member = self.language.members.get(callee.type)
            self.call((member and pick(callee, member[1])) or callee, result[:-1])

    def _on_values(self, node: Node) -> None:
        language = self.language
        selector = language.values[node.type]
        for part in node.named_children if selector is None else [pick(node, selector)]:
            if part is None:
                continue
            if (kind := part.type) in language.identifiers:
                name = self.text(part)
                # Most are parameters and locals of which nothing is known.
                if name not in self.scope.names or self.scope.names[name][1] != UNKNOWN:
                    self.hand_on(part, ("name", name))
            elif kind in language.members:
                self.hand_on(part, self.expression(part))
