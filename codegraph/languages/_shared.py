"""Helpers for more than one description."""

import posixpath
from collections.abc import Callable, Mapping

from tree_sitter import Node

from ..engine.language import UNKNOWN, Expression, Project, children, pick
from ..engine.walker import DECLARED, VALUE, Walker


def child(*types: str) -> Callable[[Node], Node | None]:
    """A selector for the first child of one of these types, where a grammar has no field for it."""
    return lambda node: next(iter(children(node, *types)), None)


def beside(path: str, relative: str) -> str:
    """Where a relative path that is written in the file at `path` leads."""
    return posixpath.normpath(posixpath.join(posixpath.dirname(path), relative))


def packages(prefix: str) -> Callable[[str, str, Project], str | None]:
    """A `locate` for languages whose files name their own package."""

    def locate(module: str, path: str, project: Project) -> str | None:
        package = prefix + module.replace("/", ".")
        return package if project.has(package) else None

    return locate


def cast(walker: Walker, node: Node) -> Expression:
    """For `(Type) value`, `value as Type` and their like."""
    return walker.instance(pick(node, "type") or pick(node, -1))


def alias(walker: Walker, node: Node) -> None:
    """For a declaration that starts with the new name and ends with the type."""
    walker.define(node, walker.text(pick(node, "name") or pick(node, "type")), "alias")
    walker.bind(VALUE, walker.expression(pick(node, -1)))


def type_parameter(walker: Walker, node: Node) -> None:
    name = child("identifier", "type_identifier")(node)
    bound = child("type_bound", "user_type")(node)
    bound = pick(bound, 0) if bound and bound.type == "type_bound" else bound
    walker.bind(walker.text(name), walker.expression(bound) if bound else UNKNOWN)


def constructor(walker: Walker, node: Node) -> None:
    """A constructor that kept its class's name would hide the class from its own methods."""
    walker.define(node, "constructor", "function")


def declare(walker: Walker, node: Node, names: Mapping[str, Expression], levels: int = 1) -> None:
    """Bind names from the end of `node` to the end of its ancestor `levels` up.

    `node` itself still sees what they meant before, as `store := store.New()` needs.
    """
    before = walker.scope
    after = walker.block(node)
    after.depth -= levels
    if before.kind == "block" and before.depth == after.depth:
        del walker.scopes[-2]  # Both end together, and a long function must not count as deep nesting.
    walker.block(node).parent = before
    for name, value in names.items():
        walker.bind(name, value, DECLARED, after)
