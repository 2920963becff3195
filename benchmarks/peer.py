"""agent-memguard beside ours, each set up as its README says in an empty home, as far as it lets us."""

import argparse
import json
import os
import shutil
import statistics
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

import corpus
import speed

PEER = "agent-memguard==0.7.15"
ENVIRONMENT = Path(__file__).resolve().parent.parent / ".bench" / "peer"
PAYLOADS = {
    "SessionStart": {"source": "startup"},
    "UserPromptSubmit": {"prompt": "Which port does the staging database use?"},
    "PreToolUse": {"tool_name": "Write", "tool_input": {"file_path": "a.py", "content": "x = 1\n"}},
}


def cases(folder: Path, home: Path) -> Iterator[tuple[str, list[str], str]]:
    """The command line's start, and the hooks that are installed for Claude Code."""
    yield "--version", [str(folder / "memoryguard"), "--version"], ""
    settings = home / ".claude" / "settings.json"
    hooks = json.loads(settings.read_bytes()).get("hooks", {}) if settings.exists() else {}
    for event in (event for event in PAYLOADS if event in hooks):
        handler = hooks[event][0]["hooks"][0]
        line = handler["command"]
        words = [line, *handler["args"]] if "args" in handler else ["/bin/sh", "-c", line]
        payload = {"hook_event_name": event, "session_id": "s", "cwd": os.getcwd(), **PAYLOADS[event]}
        yield event, words, json.dumps(payload)


def report(title: str, folder: Path, home: Path, rounds: int) -> None:
    baseline = [str(folder / "python"), *speed.BASELINE[1:]]
    for name, command, stdin in cases(folder, home):
        ratios = [speed.measure(command, stdin)[0] / speed.measure(baseline, "")[0] for _ in range(rounds)]
        print(f"{title:26}{name:20}{statistics.median(ratios):6.1f} times its own Python's baseline")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--python", default="python3.12", help="the interpreter for the peer")
    parser.add_argument("--rounds", type=int, default=15)
    options = parser.parse_args()
    peer = ENVIRONMENT / "bin"
    if not (peer / "memoryguard").exists():
        if (
            not shutil.which(options.python)
            or subprocess.run([options.python, "-m", "venv", ENVIRONMENT]).returncode
        ):
            print(f"{PEER} is left out: it needs Python 3.12. Name one with --python.")
            return
        subprocess.run([peer / "pip", "install", "--quiet", PEER, "pluggy"], check=True)
    with corpus.scratch_home() as project:
        report("ours", Path(sys.executable).parent, project.parent, options.rounds)
        (home := project.with_name("peer")).joinpath(".claude").mkdir(parents=True)
        os.environ["HOME"] = str(home)
        del os.environ["MEMORYGUARD_HOME"]
        for step in ("upgrade", "source add .", "provider repair claude"):
            result = subprocess.run([peer / "memoryguard", *step.split()], capture_output=True, text=True)
            if result.returncode:
                print(f"{PEER} refused `{step}`: {(result.stdout + result.stderr).strip()[:200]}")
        report(PEER, peer, home, options.rounds)


if __name__ == "__main__":
    main()
