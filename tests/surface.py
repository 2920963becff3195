"""The public surface as lines, each a promise. A later version may add lines, but none with "requires"."""

import inspect
from importlib import import_module, metadata
from typing import get_args

import click

import memoryguard_hooks
from memoryguard_hooks import EventKind, Setting, hookspecs
from memoryguard_hooks.catalog import Catalog
from memoryguard_hooks.cli.main import build
from memoryguard_hooks.settings import CORE_SETTINGS
from support import Actor

MODULES = {
    "memoryguard_hooks": memoryguard_hooks.__all__,
    "memoryguard_hooks.testing": ["ProviderConformance", "fake_home"],
    "memoryguard_hooks.codegraph.engine.language": ["Call", "Definition", "Language"],
    "memoryguard_hooks.plugins.audit": ["Hit", "Rule"],
    "memoryguard_hooks.plugins.console": ["Page"],
    "memoryguard_hooks.plugins.portal": ["Scope"],
}


def lines():
    plugins = Actor().context().plugins
    found = {*_command("memoryguard", build()), *(f"hook event {kind}" for kind in get_args(EventKind))}
    for each in Catalog(plugins).operations.values():
        owner = f"operation {each.name}"
        found |= {owner, *_schema(owner, each.schema)}
        found |= {f"{owner}: {trait}" for trait, has in _traits(each).items() if has}
    for name, spec in vars(hookspecs).items():
        if name.startswith("memoryguard_"):
            found |= {
                f"hook {name}",
                *(f"hook {name}: {each}" for each in inspect.signature(spec).parameters),
            }
    for module, names in MODULES.items():
        for name in names:
            found |= {*_python(f"{module}.{name}", getattr(import_module(module), name))}
    found |= {
        f"setting {s.name}" for s in (*CORE_SETTINGS, *plugins.collect("memoryguard_settings", Setting))
    }
    scripts = metadata.distribution("memoryguard-hooks").entry_points.select(group="console_scripts")
    return found | {f"script {name}" for name in scripts.names}


def broken(released, current):
    """What a program written against `released` would now trip over."""
    demands = {line for line in current - released if line.partition(": requires ")[0] in released}
    return sorted(demands | {line for line in released - current if ": requires " not in line})


def _traits(operation):
    return {"for agents": not operation.operator, "listed": operation.listed, "read": not operation.changes}


def _command(owner, command):
    yield owner
    arguments = [each for each in command.params if isinstance(each, click.Argument)]
    for each in command.params:
        spellings = (
            [f"argument {arguments.index(each)}"] if each in arguments else each.opts + each.secondary_opts
        )
        for name in spellings:
            yield f"{owner}: {name}"
            yield from (f"{owner}: {name} {choice}" for choice in getattr(each.type, "choices", ()))
            yield from [f"{owner}: requires {name}"] * each.required
    for name, subcommand in getattr(command, "commands", {}).items():
        yield from _command(f"{owner} {name}", subcommand)


def _schema(owner, schema):
    yield from (f"{owner}: {value}" for value in schema.get("enum", [schema.get("type", "any")]))
    yield from (f"{owner}: requires {name}" for name in schema.get("required", []))
    for option in schema.get("anyOf", []):
        yield from _schema(owner, option)
    parts = {f".{name}": each for name, each in schema.get("properties", {}).items()}
    for name, each in (parts | ({"[]": schema["items"]} if "items" in schema else {})).items():
        yield owner + name
        yield from _schema(owner + name, each)


def _python(owner, value):
    yield owner
    if inspect.isfunction(value) or inspect.isclass(value):
        for at, each in enumerate(inspect.signature(value).parameters.values()):
            yield f"{owner}: {each.name}" + (f" at {at}" if each.kind < each.KEYWORD_ONLY else "")
            is_needed = each.default is each.empty and each.kind not in (
                each.VAR_POSITIONAL,
                each.VAR_KEYWORD,
            )
            yield from [f"{owner}: requires {each.name}"] * is_needed
    for name, member in vars(value).items() if inspect.isclass(value) else ():
        if not name.startswith(("_", "test_", "pytestmark")):
            yield from _python(f"{owner}.{name}", member if inspect.isfunction(member) else None)
