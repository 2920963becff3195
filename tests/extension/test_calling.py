"""The order of plugins, wrappers, and hooks that plugins add: real distributions, called in this process."""

import re
import sys
from importlib import import_module
from pathlib import Path

import pluggy
import pytest

from environments import write_distribution
from memoryguard_hooks import MemoryGuardError, hookimpl, hookspec
from memoryguard_hooks.extension.manager import OWN_PACKAGE, Plugins
from memoryguard_hooks.extension.marks import marked
from memoryguard_hooks.extension.registry import checked

OWNER = """
class Specs:
    @hookspec
    def memoryguard_greetings(self, name): ...
@hookimpl
def memoryguard_hookspecs(): return [Specs]
"""
HOST = """
class Host(Provider):
    name, title = "acme", __name__
@hookimpl({})
def memoryguard_providers(): return [Host()]
"""


def forget():
    for name in [name for name in sys.modules if name.startswith("memoryguard_x")]:
        del sys.modules[name]


@pytest.fixture
def plugins(tmp_path, monkeypatch):
    """Installs plugins, scans, and returns the manager of a later process, which has only the cache."""
    (packages := tmp_path / "packages").mkdir()
    monkeypatch.setattr(sys, "path", [*sys.path, str(packages)])
    monkeypatch.setattr(sys, "dont_write_bytecode", True)

    def install(off=(), **sources):
        for name, source in sources.items():
            write_distribution(packages, name, f"from memoryguard_hooks import *\n{source}")
        sys.path_importer_cache.pop(str(packages), None)
        forget()
        install.scan = Plugins(str(tmp_path), off, rescan=True)
        forget()
        return Plugins(str(tmp_path), off)

    yield install
    forget()


def guard(options, *lines):
    return f"@hookimpl({options})\ndef memoryguard_guard():\n    " + "\n    ".join(lines)


@pytest.mark.slow
def test_tryfirst_and_trylast_order_the_plugins_and_wrappers_enclose_them(plugins):
    loaded = plugins(
        xa=guard("trylast=True", "return 'last'"),
        xb=guard("", "return 'b'"),
        xc=guard("wrapper=True", "return [f'({each})' for each in (yield)]"),
        xd=guard("", "1 / 0"),
        xe=guard("tryfirst=True", "return 'first'"),
        xf=guard(
            "hookwrapper=True, tryfirst=True", "r = yield", "r.force_result([*r.get_result(), 'outer'])"
        ),
        xidle="@hookimpl(wrapper=True)\ndef memoryguard_on_stop(): return (yield)",
    )
    assert loaded.call("memoryguard_guard") == ["(first)", "(b)", "(last)", "outer"]
    assert list(loaded.failures) == ["xd"] and "memoryguard_xidle" not in sys.modules


@pytest.mark.parametrize(
    ("options", "lines"),
    [
        ("wrapper=True", ["1 / 0", "yield"]),
        ("wrapper=True", ["return []", "yield"]),
        ("wrapper=True", ["(yield).clear()", "1 / 0"]),
        ("wrapper=True", ["yield"]),
        ("wrapper=True", ["yield", "yield"]),
        ("wrapper=True", ["yield", "return [7]"]),
        ("hookwrapper=True", ["(yield).force_exception(ValueError())"]),
    ],
)
def test_a_failing_wrapper_costs_no_result_and_fails_a_strict_call(plugins, options, lines):
    loaded = plugins(xgate=guard("", "return 'No.'"), xwrap=guard(options, *lines))
    assert loaded.call("memoryguard_guard") == ["No."] and list(loaded.failures) == ["xwrap"]
    with pytest.raises(MemoryGuardError, match="Plugin xwrap failed"):
        loaded.call("memoryguard_guard", strict=True)


@pytest.mark.parametrize(
    "wrapper",
    [
        guard("wrapper=True", "try: return (yield)", "except Exception: return []"),
        guard("hookwrapper=True", "(yield).force_result([])"),
    ],
)
def test_no_wrapper_makes_a_failed_guard_pass(plugins, wrapper):
    with pytest.raises(MemoryGuardError, match="Plugin xgate failed"):
        plugins(xgate=guard("", "1 / 0"), xwrap=wrapper).call("memoryguard_guard", strict=True)


def test_a_hook_and_a_command_agree_on_a_provider(plugins):
    loaded = plugins(xa=HOST.format(""), xb=HOST.format("tryfirst=True"))
    assert loaded.provider("acme").title == loaded.providers()["acme"].title == "memoryguard_xb"
    assert list(loaded.failures) == ["xa"]


def test_a_plugin_adds_a_hook_and_is_not_imported_for_it(plugins):
    guest = "@hookimpl\ndef memoryguard_greetings(name): return f'Hello, {name}.'"
    for off in ([], ["xowner"]):
        loaded = plugins(off, xguest=guest, xowner=OWNER)
        assert loaded.call("memoryguard_greetings", name="you") == ["Hello, you."]
        assert not plugins.scan.failures and "memoryguard_xowner" not in sys.modules


def test_the_manuals_own_hook_works(plugins):
    manual = (Path(__file__).parents[2] / "docs/plugins.md").read_text(encoding="utf-8")
    source = re.search(r"(?s)## Add a hook.*?```python\n(.*?)```", manual)[1]
    loaded = plugins(xnotes=source, xguest="@hookimpl\ndef memoryguard_note_tags(text): return [text[0]]")
    assert loaded.collect("memoryguard_note_tags", str, text="abc") == ["a"] and not plugins.scan.failures


@pytest.mark.parametrize("off", [[], ["audit", "codegraph", "console", "portal"]])
def test_the_bundled_plugins_hooks_are_checked_whether_they_are_on_or_off(plugins, off):
    hooks = ("pages", "scopes", "audit_rules", "languages")
    loaded = plugins(
        off,
        xgood="".join(f"@hookimpl\ndef memoryguard_{hook}(): return []\n" for hook in hooks),
        xhook="@hookimpl\ndef memoryguard_page(): ...",
        xargument="@hookimpl\ndef memoryguard_pages(contxt): ...",
        xoptional="@hookimpl(optionalhook=True)\ndef memoryguard_greetings(): ...",
    )
    said = {name: str(error) for name, error in plugins.scan.failures.items()}
    assert said.keys() == {"xhook", "xargument"} and "xgood" in loaded.implementing("memoryguard_scopes")
    assert "unknown hook 'memoryguard_page'" in said["xhook"]
    assert "memoryguard_pages(context) has no argument 'contxt'" in said["xargument"]


@pytest.mark.parametrize(
    ("ours", "theirs", "options"),
    [
        (hookimpl, pluggy.HookimplMarker, {}),
        (hookimpl, pluggy.HookimplMarker, {"wrapper": True, "specname": "other"}),
        (hookspec, pluggy.HookspecMarker, {}),
        (hookspec, pluggy.HookspecMarker, {"firstresult": True}),
    ],
)
def test_our_marks_are_pluggys(ours, theirs, options):
    left = [vars(marker(**options)(lambda: None)) for marker in (ours, theirs("memoryguard"))]
    assert left[0] == left[1] != {}
    with pytest.raises(TypeError, match="tryfrist"):
        ours(tryfrist=True)


def test_pluggys_own_marker_does_as_well_as_ours(plugins):
    theirs = "import pluggy\nhookimpl = pluggy.HookimplMarker('memoryguard')\n"
    loaded = plugins(xa=guard("", "return 'a'"), xb=theirs + guard("tryfirst=True", "return 'b'"))
    assert loaded.call("memoryguard_guard") == ["b", "a"]


def test_the_marks_of_our_own_plugins_say_what_pluggy_finds(tmp_path):
    def outline(hooks):
        return {
            hook: [(each.function, each.required + each.optional, each.wraps, each.rank) for each in found]
            for hook, found in hooks.items()
        }

    known = Plugins(str(tmp_path), (), rescan=True).known
    added = {hook: spec for each in known.values() for hook, spec in each["specs"].items()}
    own = [import_module(each["target"]) for each in known.values() if each["package"] == OWN_PACKAGE]
    assert own
    for module in own:
        assert outline(marked("own", module)) == outline(checked("own", module, added))
