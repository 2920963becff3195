"""What the docs show works: each command is accepted and, where it can be, run; each Python block loads."""

import itertools
import pkgutil
import re
import shlex
import signal
import subprocess
from pathlib import Path

import click
import pytest
from transcript_support import answered, asked, transcript

from environments import write_distribution
from memoryguard_hooks.cli.main import build
from support import MEMORYGUARD, repository, run
from terminals import PASSWORD, terminal

ROOT = Path(__file__).parent.parent
PAGES = {
    path.relative_to(ROOT).as_posix(): path.read_text(encoding="utf-8")
    for pattern in ("README.md", "docs/*.md", "examples/*/README.md")
    for path in sorted(ROOT.glob(pattern))
}
FENCED = re.compile(r"^ *```(\w*)\n(.*?)^ *```", re.MULTILINE | re.DOTALL)
PLACEHOLDER = re.compile(r"[A-Z_]+(\.\.\.)?|\.\.\.")
# A command that starts so is only parsed here. Other tests run it, with what it needs.
NEEDS = {
    "desktop": "a screen",
    "portal": "a client",
    "relay serve": "a device",
    "semantic enable": "a model",
    "unattended": "a keyring",
    "knowledge import": "another memory server",
    "law": "a statute",
    "tickets": "a tracker's server",
    "history timeline --turn": "that turn",
    "history read --turn": "that turn",
    "share accept": "a teammate's files",
    "storage start-anew": "a damaged store",
    "doctor --restore": "a damaged store",
    **{f"provider repair {name}": "that plugin" for name in ("acme", "continue", "gemini")},
}
# What a person types at a command's prompts. The first that fits applies.
TYPED = {
    "relay account add": [PASSWORD, PASSWORD],
    "vault init": [PASSWORD, PASSWORD],
    "vault put work deploy-key": [PASSWORD, "A key.", "A key."],
    "vault move --help": [],
    "vault": [PASSWORD],
}
# An excerpt leaves out the imports.
IMPORTS = "import os\nfrom memoryguard_hooks import *\n"


def blocks(page, language):
    return [text for kind, text in FENCED.findall(PAGES[page]) if kind == language]


def words_of(line):
    """The words after `memoryguard`, with those that the docs mark as optional."""
    words = shlex.split(re.sub(r"(?<= )\[(-*[\w .-]+)\]", r"\1", line), comments=True)
    return words[words[0] == "memoryguard" :]


def command_lines(page):
    text = "".join(blocks(page, "sh")).replace("\\\n", "")
    return re.findall(r"^ *(memoryguard .*)", text, re.MULTILINE)


def mentions(page, root):
    """Commands in running text. They may leave out their arguments, and `memoryguard` before two names."""
    groups = [each for each in root.commands.values() if isinstance(each, click.Group)]
    starts = ("memoryguard ", *(f"{group.name} {name} " for group in groups for name in group.commands))
    for span in re.findall(r"`([^`]+)`", FENCED.sub("", PAGES[page])):
        if span.startswith(starts):
            choices = (re.split(r"\\?\|", word) for word in span.split())
            yield from map(" ".join, itertools.product(*choices))


def objection(command, words, *, whole):
    """Why the command line would not take these words, or nothing. It runs no command."""
    if isinstance(command, click.Group) and words and words[0] in command.commands:
        return objection(command.commands[words[0]], words[1:], whole=whole)
    if isinstance(command, click.Group) and words and not re.match(r"-|\.\.\.", words[0]):
        return f"No such command: {words[0]}"
    # Even where a command would take it for text.
    flags = {"--help", *(flag for each in command.params for flag in each.opts + each.secondary_opts)}
    if unknown := [word for word in words if word.startswith("--") and word.split("=")[0] not in flags]:
        return f"No such option: {unknown[0]}"
    try:
        command.make_context(command.name, [word for word in words if word != "..."])
    except (click.exceptions.Exit, click.exceptions.NoArgsIsHelpError):
        pass
    except (click.MissingParameter, click.BadOptionUsage) as error:
        return error.format_message() if whole else ""
    except click.BadParameter as error:
        is_a_sample = isinstance(error.param.type, click.Path | click.File) or any(
            f"'{word}'" in error.message for word in filter(PLACEHOLDER.fullmatch, words)
        )
        return "" if is_a_sample else error.format_message()
    except click.UsageError as error:
        return error.format_message()
    return ""


def test_every_command_in_the_docs_is_accepted():
    root = build()
    shown = [(page, line, True) for page in PAGES for line in command_lines(page)]
    shown += [(page, line, False) for page in PAGES for line in mentions(page, root)]
    assert len(shown) > 150
    wrong = [
        f"{page}: `{line}`: {why}"
        for page, line, whole in shown
        if (why := objection(root, words_of(line), whole=whole))
    ]
    assert not wrong, "\n".join(wrong)


@pytest.mark.parametrize(
    "line",
    [
        "remember",
        "memory forget ID",
        "memory search --all-of-it x",
        "undo ID ID",
        "memory read",
        "hooks mode x",
    ],
)
def test_a_wrong_command_would_be_noticed(line):
    assert objection(build(), words_of(line), whole=True)


def runnable(page):
    for line in command_lines(page):
        words = words_of(re.sub(r" \[.*?\]", "", line))
        if not any(map(PLACEHOLDER.fullmatch, words)) and not " ".join(words).startswith(tuple(NEEDS)):
            yield words


def output_of(words):
    """Run a command as a person would. It must succeed."""
    line, words = " ".join(words), [re.sub("^~", str(Path.home()), word) for word in words]
    if words[0] == "gui":
        with subprocess.Popen([MEMORYGUARD, *words, "--no-open"], stdout=subprocess.PIPE, text=True) as gui:
            address = next((each for each in gui.stdout if "http://127.0.0.1:" in each), "")
            gui.send_signal(signal.SIGINT)
        assert address, line
        return address
    if words == ["setup"]:
        session = terminal("setup", typing=["", ""])  # Yes to the host, and to the repository.
        assert session.code == 0, session.screen
        return session.screen
    if start := next((start for start in TYPED if line.startswith(start)), None):
        session = terminal(*words, typing=TYPED[start])
        assert session.code == 0, (line, session.screen)
        return session.screen
    result = run(*words, *["--no-open"] * (words[0] == "open"))
    assert result.returncode == 0, (line, result.stdout, result.stderr)
    return result.stdout


@pytest.mark.slow
def test_the_readme_takes_a_new_user_there_and_back(project, scratch_home):
    (scratch_home / ".claude").mkdir()
    printed = {" ".join(words[:2]): output_of(words) for words in runnable("README.md")}
    assert "port 6543" in printed["search staging"]
    assert "Never push" in printed["log"]
    assert [each.name for each in (scratch_home / ".claude").iterdir()] == ["projects"]
    assert "port 6543" in next(scratch_home.glob(".claude/projects/*/memory/MEMORY.md")).read_text()


@pytest.mark.slow
@pytest.mark.parametrize("page", [page for page in PAGES if page != "README.md" and any(runnable(page))])
def test_a_pages_commands_run_in_order(page, user, project, scratch_home):
    repository(scratch_home / "code" / "shop")
    for path in (project / "docs" / "releases.md", scratch_home / "notes" / "ideas.md"):
        path.parent.mkdir()
        path.write_text("# Releases\n\nA canary release goes first.\n")
    (project / "contract.pdf").write_bytes(b"%PDF-1.7\n")
    transcript("s1", asked("Is the retry queue full?"), answered("No."))
    for words in runnable(page):
        output_of(words)


@pytest.mark.parametrize(
    ("page", "number"), [(page, at) for page in PAGES for at in range(len(blocks(page, "python")))]
)
def test_a_python_block_runs_and_loads_as_a_plugin(page, number, environment):
    source = blocks(page, "python")[number]
    source = source if re.search(r"^(from|import) ", source, re.MULTILINE) else IMPORTS + source
    exec(source, names := {"__file__": "shown.py"})
    if hooks := re.findall(r"@hookimpl.*\ndef (\w+)", source):
        for hook in re.findall(r"def (memoryguard_\w+)\(\)", source):
            assert names[hook](), hook
        write_distribution(environment.packages, "shown", source)
        (shown,) = (each for each in environment.cli("plugins", "list") if each["name"] == "shown")
        assert (shown["state"], shown["hooks"]) == ("enabled", sorted(hooks)), shown


def test_every_python_name_in_the_docs_exists():
    names = set(re.findall(r"`(memoryguard_hooks(?:\.\w+)+)`", "".join(PAGES.values())))
    assert names and all(map(pkgutil.resolve_name, names))
