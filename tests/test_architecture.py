import ast
import tomllib
from pathlib import Path

import pytest

import memoryguard_hooks

ROOT = Path(__file__).parent.parent
PLUGIN_FOLDERS = ("providers", "plugins", "codegraph")


def imports(folder):
    for path in (ROOT / folder).rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                yield from ((path, alias.name, 0, []) for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                yield path, node.module or "", node.level, [alias.name for alias in node.names]


def test_the_core_imports_no_plugin():
    for path, module, _, names in imports("memoryguard_hooks"):
        assert not {*module.split("."), *(names if not module else [])} & set(PLUGIN_FOLDERS), path


@pytest.mark.parametrize("folder", PLUGIN_FOLDERS)
def test_plugins_use_only_the_public_api_and_never_each_other(folder):
    for path, module, level, names in imports(folder):
        if module.startswith("memoryguard_hooks"):
            assert module == "memoryguard_hooks", path
            assert set(names) <= set(memoryguard_hooks.__all__), path
        depth = len(path.relative_to(ROOT).parts) - (2 if folder == "plugins" else 1)
        assert level <= depth or not level, path
        assert not (folder == "providers" and level and module in ("claude", "codex", "cursor", "trae")), path


def test_every_public_name_loads():
    assert all(getattr(memoryguard_hooks, name) for name in memoryguard_hooks.__all__)


def test_every_package_reaches_the_wheel():
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]["packages"]
    for folder in ("memoryguard_hooks", *PLUGIN_FOLDERS):
        for path in (ROOT / folder).rglob("__init__.py"):
            name = ".".join(path.parent.relative_to(ROOT).parts)
            assert (name if folder == "memoryguard_hooks" else f"memoryguard_hooks.{name}") in listed
