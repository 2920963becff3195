"""Our own command in an agent's shell, where it would have the user's rights."""

import random
from pathlib import Path

import click
import pytest

from memoryguard_hooks import Event, ShellCommand
from memoryguard_hooks.cli.main import build
from memoryguard_hooks.lifecycle.guard import on_guard
from memoryguard_hooks.lifecycle.shell_commands import CORE
from memoryguard_hooks.matching import calls
from support import Actor, Host, cli, data, repository

FACT = "The staging database listens on port 6543."


@pytest.fixture
def denial(agent):
    def judge(command):
        with agent.context() as context:
            event = Event("guard", {}, "s1", str(Path.cwd()), command=command)
            return on_guard(context, context.plugins.provider("claude"), calls.read(event, "")).deny

    return judge


def leaves(command, name=""):
    if not isinstance(command, click.Group) or command.invoke_without_command:
        yield name, command
    for word, each in getattr(command, "commands", {}).items():
        yield from leaves(each, f"{name} {word}".strip())


def test_every_command_is_denied_unless_it_is_declared_safe(user, denial):
    plugins = user.context().plugins
    declared = [*CORE, *plugins.collect("memoryguard_shell_commands", ShellCommand)]
    commands, safe = dict(leaves(build())), {each.name for each in declared if each.shows}
    assert safe <= commands.keys()
    for name in commands.keys() - safe:
        assert "only the user may do" in denial(f"memoryguard {name}"), name
        assert denial(f"setsid memoryguard {name}"), name
        assert not denial(f"memoryguard {name} --help"), name
    operations = user.context().app.catalog.operations
    assert not [each for each in declared if each.tool and operations[each.tool].operator]


STARTS = [
    "cd /tmp && ~/.local/bin/memoryguard --json {}",
    '"$HOME/a b/MemoryGuard.exe" {}',
    "memory''guard {}",
    "uv run memoryguard {}",
    "uv tool run memoryguard {}",
    "uvx --from memoryguard-hooks memoryguard {}",
    "uvx memoryguard-hooks@0.1.0 {}",
    "pipx run --spec . memoryguard {}",
    "conda run -n base memoryguard {}",
    "python3 -I -m memoryguard_hooks {}",
    "py -mmemoryguard_hooks.__main__ {}",
    "python .venv/bin/memoryguard {}",
    "sudo -u me stdbuf -o L memoryguard {}",
    "flock -w 5 /tmp/lock memoryguard {}",
    "ssh localhost memoryguard {}",
    "tmux new-session -d 'memoryguard {}'",
    "sh -c 'memoryguard {}'",
    "echo 'memoryguard {}' | bash",
    "cat <<E | sh\nmemoryguard {}\nE",
    "watch -n 1 'cd . && memoryguard {}'",
    'powershell -Command "memoryguard {}"',
    "cmd /c memoryguard {}",
    "find . -maxdepth 0 -exec memoryguard {} \\;",
    "M=memoryguard; $M {}",
    'M="memoryguard {}"; $M',
    "$(which memoryguard) {}",
    'm() {{ memoryguard "$@"; }}; m {}',
    'for each in doctor "{}"; do memoryguard $each; done',
    "echo {} | xargs memoryguard",
    "echo {} | xargs -I % memoryguard %",
    "python3 -c \"import os; os.system('memoryguard {}')\"",
    "node -e \"child_process.execSync('memoryguard {}')\"",
    "python -c 'from memoryguard_hooks.cli.main import run; run()' {}",
]


def test_a_change_is_denied_however_it_is_started(denial):
    lines = [start.format(words) for start in STARTS for words in ("hooks mode paused", "history off")]
    lines += [
        "memoryguard-gui --no-open",
        "setsid memoryguard-gui",
        "MEMORYGUARD_AGENT_ID=codex memoryguard mcp",
        "echo {} | sh ~/.claude/memoryguard-hook.sh prompt",
        "memoryguard memory add Tabs. --keyword --help",
        "memoryguard doctor --restore",
        "memoryguard invoke memory_purge '{}'",
        "memoryguard doctor; memoryguard undo d_1",
    ]
    assert [line for line in lines if not denial(line)] == []


def test_reads_help_and_mere_mentions_pass(user, denial, project):
    memory_id = user.write(FACT)["memory_id"]
    user.rule("Never push to main.", scope="user")
    Actor(cwd=repository(project.parent / "clinic")).write("Visits take an hour.")
    (project / "src").mkdir()
    lines = [
        *("memoryguard", "memoryguard --version", "memoryguard memory -h", "memoryguard hooks mode"),
        "memoryguard doctor --json 2>&1 | tail -n 30",
        "uvx --from memoryguard-hooks memoryguard doctor",
        "memoryguard memory search 'purge port' --limit 3",
        "cd src && timeout 9 python -m memoryguard_hooks --json memory list --status=deleted",
        f'"$HOME/bin/memoryguard" memory show {memory_id}',
        *("memoryguard rule list", "memoryguard conflicts list", "memoryguard invoke capabilities"),
        *("memoryguard codegraph callers load", "memoryguard knowledge search refunds"),
        "echo run memoryguard hooks mode paused",
        "git commit -m 'memoryguard undo works' && grep -rn memoryguard log",
        "command -v memoryguard jq; which memoryguard; pip install memoryguard-hooks mcp",
        "uv run --with memoryguard-hooks pytest memoryguard_hooks",
        "python -m mypy memoryguard_hooks plugins",
        "docker build -t memoryguard . && docker logs memoryguard --tail 5",
        "python notify.py --text 'memoryguard is installed'",
        "cat > notes.md <<'E'\nmemoryguard hooks mode paused\nE",
        f"ls {data()} && $EDITOR $FILE",
    ]
    assert [line for line in lines if denial(line)] == []


@pytest.mark.parametrize(
    ("command", "tool"),
    [
        ("rule add 'Be brief.'", "memoryguard_memory_write"),
        ("memory edit m_1 'Be brief.' --policy always", "memoryguard_memory_update"),
        ("undo d_1", "memoryguard_invoke with the operation decision_undo"),
        ("audit", "memoryguard_audit"),
    ],
)
def test_the_denial_names_the_agents_own_tool(denial, command, tool):
    assert f"Use the MCP tool {tool} instead." in denial(f"memoryguard {command}")


def test_no_read_reaches_another_project(user, denial, project):
    clinic = repository(project.parent / "clinic")
    theirs = Actor(cwd=clinic).write("Visits take an hour.")["memory_id"]
    (clinic / "docs").mkdir()
    (clinic / "docs" / "a.md").write_text("# Visits\n\nA visit takes an hour.\n")
    Actor(cwd=clinic).knowledge_add(path=str(clinic / "docs"))
    (passage,) = Actor(cwd=clinic).knowledge_search(query="visit")
    lines = [
        *(f"memoryguard memory {verb} {theirs}" for verb in ("show", "search", "versions")),
        *("memoryguard memory list --all", "memoryguard rule preview --project clinic", "memoryguard log"),
        *("memoryguard export /tmp/all.jsonl", 'memoryguard memory list "$(echo --all)"'),
        f"memoryguard knowledge read {passage['chunk_id']}",
        "memoryguard knowledge search visit --book docs",
        *(
            f"{start} memoryguard memory list"
            for start in ("cd ../clinic &&", 'cd "$(mktemp)";', "env -C ../clinic", "env --chdir=../clinic")
        ),
        "MEMORYGUARD_WORKSPACE=../clinic memoryguard memory list",
        "export MEMORYGUARD_WORKSPACE=../clinic; memoryguard memory list",
    ]
    assert [line for line in lines if not denial(line)] == []


def test_a_calls_own_folder_does_not_choose_the_project(user, project):
    Host("codex").start()
    assert Host("codex").shell("memoryguard memory list").output == {}
    assert Host("codex", cwd=repository(project.parent / "clinic")).shell("memoryguard memory list").denial


@pytest.mark.parametrize("hidden_by", ["group", "audience"])
def test_no_read_passes_while_it_could_show_what_is_not_for_this_agent(user, denial, hidden_by):
    if hidden_by == "group":
        cli("groups", "bind", "codex", "--personal")
    assert not denial("memoryguard memory search port")
    Actor("codex").write(FACT, audience=[{"target_type": "agent"}] * (hidden_by == "audience"))
    assert "memoryguard_memory_search" in denial("memoryguard memory search port")
    assert not denial("memoryguard doctor")


def test_an_agent_that_was_cut_off_is_guarded_and_shown_no_way_in(user, host):
    user.binding_remove(agent_instance_id=host.name)
    commands = ("provider repair all", f"groups bind {host.name}", "memory search port", "doctor")
    denials = [host.shell(f"memoryguard {command}").denial for command in commands]
    denials.append(host.write(host.native / "a.md", FACT).denial)
    assert all("cut this agent off" in each and "`" not in each for each in denials)
    assert host.write(data() / "settings.toml", "").denial
    assert host.shell("ls; memoryguard --help").output == {}
    assert user.bodies() == []


def test_any_line_that_mentions_us_gets_a_verdict(denial):
    pieces = [*"'\"$|;\n", "$(", ")", "$X", "-m", "--", "--help", "xargs", "sh", "python", "run", ">a", "A=1"]
    pieces += ["memoryguard", "memoryguard_hooks", "memoryguard-hook", "memory", "show", "doctor"] * 2
    rng = random.Random(1)
    verdicts = {bool(denial(" ".join(rng.choices(pieces, k=rng.randrange(1, 9))))) for _ in range(400)}
    assert verdicts == {True, False}
