import ast
import tomllib
from pathlib import Path

import pytest

import memoryguard_hooks
from memoryguard_hooks import kit

OFFERED = {module.__name__: module.__all__ for module in (memoryguard_hooks, kit)}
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
def test_plugins_use_only_the_api_and_the_kit_and_never_each_other(folder):
    for path, module, level, names in imports(folder):
        if module.startswith("memoryguard_hooks"):
            assert names and set(names) <= {*OFFERED.get(module, ()), "__version__"}, path
        depth = len(path.relative_to(ROOT).parts) - (2 if folder == "plugins" else 1)
        assert level <= depth or not level, path
        assert not (folder == "providers" and level and module in ("claude", "codex", "cursor", "trae")), path


def test_the_examples_need_no_more_than_the_api():
    for path, module, _, names in imports("examples"):
        if module.startswith("memoryguard_hooks") and module != "memoryguard_hooks.testing":
            assert module == "memoryguard_hooks" and set(names) <= set(memoryguard_hooks.__all__), path


def test_every_name_loads_and_the_kit_holds_nothing_unused():
    assert all(getattr(module, name) for module in (memoryguard_hooks, kit) for name in module.__all__)
    used = {name for folder in PLUGIN_FOLDERS for *_, names in imports(folder) for name in names}
    assert set(kit.__all__) <= used


def test_every_package_reaches_the_wheel():
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]["packages"]
    for folder in ("memoryguard_hooks", *PLUGIN_FOLDERS):
        for path in (ROOT / folder).rglob("__init__.py"):
            name = ".".join(path.parent.relative_to(ROOT).parts)
            assert (name if folder == "memoryguard_hooks" else f"memoryguard_hooks.{name}") in listed
