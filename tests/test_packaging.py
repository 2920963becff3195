import tomllib
from pathlib import Path

import memoryguard_hooks
from memoryguard_hooks import kit

ROOT = Path(__file__).parent.parent


def test_every_public_name_loads():
    assert all(getattr(memoryguard_hooks, name) for name in memoryguard_hooks.__all__)
    assert all(getattr(kit, name) is getattr(memoryguard_hooks, name) for name in kit.__all__)


def test_every_package_reaches_the_wheel():
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]["packages"]
    for folder in ("memoryguard_hooks", "providers", "plugins", "codegraph"):
        for path in (ROOT / folder).rglob("__init__.py"):
            name = ".".join(path.parent.relative_to(ROOT).parts)
            assert (name if folder == "memoryguard_hooks" else f"memoryguard_hooks.{name}") in listed


def test_all_leaves_out_what_has_no_wheels_on_some_platforms():
    """`make resolve` asks uv's resolver about the rest."""
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    extras = project["optional-dependencies"]
    named = extras["all"][0].partition("[")[2].rstrip("]").split(",")
    assert "onnxruntime" not in str([project["dependencies"], *(extras[name] for name in named)])
