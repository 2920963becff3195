"""Other people's plugins, good and bad, installed as real distributions."""

import inspect
import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

import memoryguard_hooks
from environments import write_distribution
from memoryguard_hooks.codegraph import plugin as codegraph
from memoryguard_hooks.extension import hookspecs
from memoryguard_hooks.plugins import audit, console, handoff, history, lessons, portal
from memoryguard_hooks.system.settings import BACKUPS
from support import MEMORYGUARD, Actor, Host, data

HOLDERS = (
    hookspecs,
    *(each.Specs for each in (audit, codegraph, console, handoff, history, lessons, portal)),
)
SPECS = {
    name: spec for each in HOLDERS for name, spec in vars(each).items() if name.startswith("memoryguard_")
}
HEADER = "import os\nfrom memoryguard_hooks import *\n"
ALLOWING = "@hookimpl\ndef memoryguard_guard(): return None\n@hookimpl\ndef memoryguard_screen(): return []\n"
GREETING = '@hookimpl\ndef memoryguard_on_prompt(): return "Greetings."\n'
PROVIDER = """
class Host(Provider):
    name = title = "{name}"
    def config_folder(self):
        {step}
        return os.path.expanduser("~/.{name}")
    def files(self, setup): return []
@hookimpl
def memoryguard_providers(): return [Host()]
"""
FAILING = {
    "unloadable": "import no_such_module\n" + GREETING,
    "exiting": "raise SystemExit(2)\n" + GREETING,
    "misspelt": "@hookimpl\ndef memoryguard_on_promt(): pass",
    "misargued": "@hookimpl\ndef memoryguard_on_prompt(evnt): pass",
    "raising": "@hookimpl\ndef memoryguard_on_prompt(): 1 / 0",
    "nameless": "@hookimpl\ndef memoryguard_providers(): return [Provider()]",
    "untyped": '@operation("memory", listed=True)\ndef vague(context, *, what): pass\n'
    "@hookimpl\ndef memoryguard_operations(): return [vague]",
    "sloppy": "@hookimpl\ndef memoryguard_settings(): return 7",
    "rubbish": "".join(
        f"@hookimpl\ndef memoryguard_{hook}(): return [b'NOISE']\n"
        for hook in ("on_prompt", "operations", "commands", "bootstrap", "similar", "stale")
    ),
}
PRINTING = {
    "importprint": "print('NOISE')",
    "importwrite": "os.write(1, b'NOISE')\n@hookimpl\ndef memoryguard_operations(): return []",
    "hookprint": "@hookimpl\ndef memoryguard_on_prompt(): print('NOISE')",
    "hookwrite": "@hookimpl\ndef memoryguard_on_prompt(): os.write(1, b'NOISE')",
    "screenwrite": "@hookimpl\ndef memoryguard_screen(): os.system('echo NOISE')",
    "methodprint": PROVIDER.format(name="methodprint", step="print('NOISE')"),
    "methodwrite": PROVIDER.format(name="methodwrite", step="os.write(1, b'NOISE')"),
}
CHATTY_OPERATION = """
@operation("memory", listed=True)
def chatter(context):
    print("NOISE", flush=True)
    return os.write(1, b"NOISE")
@hookimpl
def memoryguard_operations(): return [chatter]
"""
WELL_BEHAVED = """
import click

NAME = Setting("tour.name", "world", "Whom to greet.")

@operation("memory", listed=True)
def greet(context: Context, *, times: int = 1) -> str:
    "Say hello."
    return f"Hello, {context.settings[NAME]}" + "!" * times

@command("greet")
def greet_command(context):
    show(context.call("greet"))

def note(context, text):
    with open(os.path.join(context.home, "tour.txt"), "a") as file:
        print(text, file=file)

@hookimpl
def memoryguard_operations(): return [greet]
@hookimpl
def memoryguard_commands(): return [greet_command]
@hookimpl
def memoryguard_shell_commands(): return [ShellCommand("greet", "nothing")]
@hookimpl
def memoryguard_settings(): return [NAME]
@hookimpl
def memoryguard_screen(text):
    at = text.find("Bluebird")
    return [Finding("secret", "code name", at, at + 8)] if at >= 0 else []
@hookimpl
def memoryguard_guard(event): return "No deploys." if "deploy" in event.command else None
@hookimpl
def memoryguard_on_start(event): return f"Started {event.session}."
@hookimpl
def memoryguard_on_prompt(event): return f"Heard {event.prompt}"
@hookimpl
def memoryguard_on_edit(paths): return f"Edited {paths[0]}."
@hookimpl
def memoryguard_on_stop(context, event): note(context, f"Stopped {event.session}.")
@hookimpl
def memoryguard_on_switch(): pass
@hookimpl
def memoryguard_on_connect(): pass
@hookimpl
def memoryguard_on_split(): pass
@hookimpl
def memoryguard_keep_up(): pass
@hookimpl
def memoryguard_on_change(): pass
@hookimpl
def memoryguard_backup_parts(): return []
@hookimpl
def memoryguard_on_purge(context, memory_id): note(context, f"Purged {memory_id}.")
@hookimpl
def memoryguard_similar(text): return {1: 1.0} if "compiler" in text else None
@hookimpl
def memoryguard_stale(records): return {record["memory_id"]: "It is old." for record in records}
@hookimpl
def memoryguard_bootstrap(task): return {"tour": task}
@hookimpl
def memoryguard_languages():
    from memoryguard_hooks.codegraph.engine.language import Call, Definition, Language
    rules = {"definitions": {"function_definition": Definition("function")}}
    rules["calls"] = {"call": Call("function")}
    return [Language("starlark", (".bzl",), ("tree_sitter_python", "language"), **rules)]
@hookimpl
def memoryguard_on_source_removed(context): note(context, "Source removed.")
@hookimpl
def memoryguard_repair_notes(): return ["The tour is on."]
@hookimpl
def memoryguard_setup(context):
    from memoryguard_hooks import Offer, Taken
    return [Offer("Tours", "3 of them", "Take them in?", lambda: Taken("Took 2.", ["Tour 3 is torn."]))]
@hookimpl
def memoryguard_status(since):
    from memoryguard_hooks import Tally
    return [Tally("waiting", "tours", 3, "Tours to book", "greet")]
@hookimpl
def memoryguard_watches(context): return [Watch(context.workspace, lambda: {"tours": 1})]
@hookimpl
def memoryguard_store_files(context):
    return [StoreFile(context.home + "/tour.db", [], derived=True, expected=True)]
@hookimpl
def memoryguard_sweep(apply): return {"old tours": 3}
@hookimpl
def memoryguard_audit_rules():
    from memoryguard_hooks.plugins.audit import Hit, Rule
    hits = [Hit("bus", "It is late.")]
    return [Rule("tour.late", "low", lambda survey: hits, impact="We wait.", repair="Walk.")]
@hookimpl
def memoryguard_pages(): return []  # The console's and the portal's own tests add a page and a scope.
@hookimpl
def memoryguard_scopes(): return []
@hookimpl
def memoryguard_conversation_links(session_id): return []
@hookimpl
def memoryguard_is_archived(session_id): return None
@hookimpl
def memoryguard_readable(found): return found
@hookimpl
def memoryguard_on_handoff(path): pass
@hookimpl
def memoryguard_on_erase(session_ids, before): return []
@hookimpl
def memoryguard_past_prompts(project): return []
@hookimpl
def memoryguard_uninstall(apply): return "The tour ends."
@hookimpl
def memoryguard_hint(topic): return f"Touring {topic}."
@hookimpl
def memoryguard_project_tasks(): return []
@hookimpl
def memoryguard_hookspecs(): return []
""" + PROVIDER.format(name="tour", step="pass")


@pytest.fixture
def claude(environment, project):
    """Claude Code's hooks and server, running in the throw-away environment."""
    environment.cli("provider", "repair", "claude")
    # Otherwise each session start would leave a detached backup job behind.
    with Actor().context() as context:
        context.settings.set(BACKUPS, 0)
    return Host("claude")


@pytest.fixture
def install(environment):
    def write(**sources):
        for name, source in sources.items():
            write_distribution(environment.packages, name, HEADER + source)

    return write


def leaving_a_mark(name):
    return f"open(os.path.expanduser('~/{name}.loaded'), 'w').close()\n"


def marks():
    found = sorted(Path.home().glob("*.loaded"))
    for path in found:
        path.unlink()
    return [path.stem for path in found]


def test_bad_plugins_are_named_and_harm_nothing_else(claude, environment, install):
    install(**FAILING, **PRINTING, chatty=CHATTY_OPERATION, well=GREETING)
    install(homeless=PROVIDER.format(name="homeless", step="1 / 0"))
    findings = environment.cli("doctor")["findings"]
    named = {"error": set(), "warning": set(), "ok": set()}
    for each in findings:
        named[each["level"]] |= set(re.findall(r"plugins disable (\w+)", each["message"]))
    assert named["error"] == set(FAILING)
    assert named["warning"] == set(PRINTING)
    levels = {each["check"]: each["level"] for each in findings}
    assert [levels[check] for check in ("homeless", "claude hooks", "claude MCP")] == ["error", "ok", "ok"]

    with claude.server() as server:
        assert server.call("memory_write", body="Builds use Bazel.")["ok"]
        assert server.call("chatter")["data"] == len("NOISE")
        assert server.call("context_bootstrap", task="Do builds use Bazel?")["data"]["relevant"]
    told = claude.prompt("Do builds use Bazel?").context
    assert "Builds use Bazel." in told
    assert told.endswith("Greetings.")
    assert "NOISE" not in told
    assert "only the user may do" in claude.shell("memoryguard hooks mode paused").denial
    assert claude.shell("ls").output == {}
    assert environment.cli("invoke", "chatter") == len("NOISE")

    environment.cli("config", "set", "plugins.disabled", json.dumps([*FAILING, *PRINTING][1:]))
    for name in ("unloadable", "homeless"):
        environment.cli("plugins", "disable", name)
    (data() / "errors.log").unlink()
    assert claude.prompt("Hello").context == "Greetings."
    assert {each["state"] for each in environment.cli("plugins", "list")} == {"enabled", "disabled"}
    assert not (data() / "errors.log").exists()


@pytest.mark.parametrize(
    "source",
    [
        ALLOWING.replace("return None", "1 / 0").replace("return []", "1 / 0"),
        ALLOWING.replace("return None", "return 0").replace("return []", "return ''"),
        "import no_such_module",
        ALLOWING + "@hookimpl\ndef memoryguard_misspelt(): ...\n",
    ],
    ids=["raises", "returns rubbish", "stops loading", "is rejected"],
)
def test_a_failing_guard_or_screen_fails_closed_until_it_is_switched_off(
    claude, environment, install, source
):
    install(gate=ALLOWING)
    assert claude.shell("ls").output == {}
    install(gate=source)
    assert "plugins disable gate" in claude.shell("ls").denial
    assert environment.answer("memory", "add", "Builds use Bazel.")["code"] == "plugin_failed"
    assert "plugins disable gate" in claude.shell("ls").denial  # Also after that command's fresh scan.
    assert "missing" not in claude.prompt("Hello").context
    assert Actor().bodies() == []
    environment.cli("plugins", "disable", "gate")
    assert claude.shell("ls").output == {}
    assert "saved" in claude.prompt("remember: Builds use Bazel.").notice


@pytest.mark.parametrize(
    "source",
    [
        "import no_such_module\n" + ALLOWING,
        "@hookimpl\ndef memoryguard_gaurd(): ...",
        "from elsewhere import hooks",
    ],
    ids=["cannot be imported", "is misspelt", "shows no hooks"],
)
def test_a_guard_that_has_never_loaded_fails_closed_too(claude, environment, install, source):
    install(gate=source)
    assert "plugins disable gate" in claude.shell("ls").denial
    assert claude.shell("memoryguard doctor").output == {}
    assert claude.shell("memoryguard plugins disable gate").denial
    environment.cli("plugins", "disable", "gate")
    assert claude.shell("ls").output == {}


def test_a_guard_counts_even_if_its_plugins_providers_fail(claude, install):
    providers = "@hookimpl\ndef memoryguard_providers(): 1 / 0\n"
    install(gate=providers + ALLOWING.replace("return None", "return 'No.'"))
    assert claude.shell("ls").denial == "No."


def test_hooks_see_plugins_come_and_go_with_no_command_run(claude, environment, install):
    assert claude.shell("ls").output == {}
    install(gate=ALLOWING.replace("return None", "return 'No.'"))
    assert claude.shell("ls").denial == "No."
    (environment.packages / "memoryguard_gate.py").unlink()
    shutil.rmtree(environment.packages / "memoryguard_gate-1.dist-info")
    assert "gate" in json.loads((data() / "plugins.json").read_text())["plugins"]
    assert claude.shell("ls").output == {}
    assert "saved" in claude.prompt("remember: Builds use Bazel.").notice


def test_a_hook_loads_only_the_plugins_that_want_its_event(claude, environment, install):
    (environment.packages / "__pycache__").mkdir(exist_ok=True)  # Its arrival would bring a second scan.
    install(gate=leaving_a_mark("gate") + ALLOWING, well=leaving_a_mark("well") + GREETING)
    install(host=leaving_a_mark("host") + PROVIDER.format(name="host", step="pass"))
    claude.stop()
    assert marks() == ["gate", "host", "well"]  # The one scan after an installation.
    claude.stop()
    assert marks() == []
    claude.shell("ls")
    assert marks() == ["gate"]
    claude.prompt("Hello")
    assert marks() == ["well"]


def test_nothing_is_loaded_from_a_project(claude, environment, install, project, monkeypatch):
    planted = HEADER + leaving_a_mark("planted")
    write_distribution(project, "planted", planted + GREETING)
    subprocess.run([environment.python, "-m", "memoryguard_hooks", "plugins", "list"], check=True)
    install(well=GREETING)
    for module in ("memoryguard_well", "pluggy", "sitecustomize"):
        (project / f"{module}.py").write_text("import os\n" + leaving_a_mark(module))
    subprocess.run([MEMORYGUARD, "plugins", "list"], check=True)
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join([".", str(project)]))
    assert claude.prompt("Hello").context == "Greetings."
    with claude.server() as server:
        assert server.call("memory_write", body="Builds use Bazel.")["ok"]
    assert marks() == []


def test_a_well_behaved_plugin_can_use_every_hook(claude, environment, install, project):
    install(tour=WELL_BEHAVED)
    (listed,) = (each for each in environment.cli("plugins", "list") if each["name"] == "tour")
    assert listed["hooks"] == sorted(SPECS)
    assert environment.cli("provider", "repair", "tour")[0]["title"] == "tour"

    environment.cli("config", "set", "tour.name", "team")
    assert environment.cli("greet") == "Hello, team!"
    assert environment.cli("invoke", "greet", '{"times": 2}') == "Hello, team!!"
    with claude.server() as server:
        assert server.call("greet", times=3)["data"] == "Hello, team!!!"
        memory_id = server.call("memory_write", body="Builds use Bazel.")["data"]["memory_id"]
        assert server.call("memory_write", body="Bluebird ships in May.")["data"]["status"] == "quarantined"
        assert memory_id in json.dumps(server.call("memory_search", query="compiler"))
        packet = server.call("context_bootstrap", task="Do builds use Bazel?")["data"]
    assert (packet["tour"], packet["relevant"][0]["possibly_stale"]) == ("Do builds use Bazel?", "It is old.")

    assert claude.start().context.endswith("Started s1.")
    assert claude.prompt("a word").context.endswith("Heard a word")
    assert (claude.shell("./deploy").denial, claude.shell("ls").denial) == ("No deploys.", "")
    assert (claude.shell("memoryguard greet").denial, bool(claude.shell("memoryguard greet x").denial)) == (
        "",
        True,
    )
    edit = claude.fire("PostToolUse", tool_name="Write", tool_input={"file_path": "a.txt"})
    assert edit.context == f"Edited {project / 'a.txt'}."
    claude.stop()
    assert "Touring purged." in environment.cli("memory", "purge", memory_id, "--yes")["may_remain_in"]
    assert (data() / "tour.txt").read_text() == f"Stopped s1.\nPurged {memory_id}.\n"


def test_the_hook_reference_matches_the_specs():
    page = (Path(__file__).parents[2] / "docs" / "plugins.md").read_text()
    documented = dict(re.findall(r"^\| `(memoryguard_\w+)\((.*?)\)`", page, re.MULTILINE))
    arguments = {name: ", ".join(inspect.signature(spec).parameters) for name, spec in SPECS.items()}
    assert documented == {name: re.sub("^self(, )?", "", each) for name, each in arguments.items()}


def test_every_public_name_loads_is_typed_and_is_documented():
    page = (Path(__file__).parents[2] / "docs" / "plugins.md").read_text()
    source = Path(memoryguard_hooks.__file__).read_text()
    for name in memoryguard_hooks.__all__:
        assert getattr(memoryguard_hooks, name) and f"{name} as {name}" in source
        assert re.search(rf"`@?{name}\b", page), name


def test_a_plugin_adds_a_language_and_hears_of_a_sources_removal(environment, install, project):
    install(tour=WELL_BEHAVED)
    (project / "rules.bzl").write_text("def helper():\n    pass\n\ndef macro():\n    helper()\n")
    environment.cli("source", "add")
    environment.cli("codegraph", "build")
    assert [each["name"] for each in environment.cli("codegraph", "callers", "helper")["callers"]] == [
        "macro"
    ]
    environment.cli("source", "remove", ".")
    assert (data() / "tour.txt").read_text() == "Source removed.\n"


def test_a_second_provider_of_one_name_is_named_and_passed_over(environment, install):
    install(impostor=PROVIDER.format(name="claude", step="pass"))
    assert environment.cli("provider", "list")[0]["title"] == "Claude Code"
    assert (
        "Plugin impostor failed (plugin claude also provides claude)"
        in environment.run("memoryguard_hooks", "doctor").stdout
    )


def test_a_plugin_takes_part_in_upkeep_and_audits(environment, install, project):
    install(tour=WELL_BEHAVED)

    def printed(*arguments):
        return environment.run("memoryguard_hooks", *arguments).stdout

    assert "The tour is on." in printed("provider", "repair", "claude")
    assert re.search("tour.db .*missing", printed("storage", "report"))
    set_up = printed("setup", "--yes")
    assert "Tours: Took 2.\n  Skipped: Tour 3 is torn." in set_up and "Touring set_up." in set_up
    assert re.search("Waiting for you\n  Tours to book +3   memoryguard greet", printed("status"))
    assert "old tours" in printed("storage", "sweep")
    assert "It is late." in printed("audit")
    assert "The tour ends." in printed("uninstall", "--dry-run")
