"""The memory systems that `once.py` compares: how each is set up, and how a willing agent uses it."""

import json
import re
import subprocess
import tomllib
import zlib
from pathlib import Path

from real_hosts.claude_rig import Claude
from real_hosts.codex_rig import Codex, _javascript
from real_hosts.rig import PACKAGES, Rig


class Bare:
    """The hosts with no memory. A method acts in the home and folder that are current."""

    syncs = False

    def install(self, claude: Claude, codex: Codex) -> None:
        (claude.folder / "settings.json").write_text('{"autoMemoryEnabled": false}')

    def fill(self, memories: list[dict]) -> None:
        """Store these, as other conversations would have."""

    def connect(self, remote: Path) -> None:
        """Turn on whatever takes memories to the user's other machines."""

    def send(self) -> None:
        """Send what `fill` stored, as the end of a conversation would."""

    def asks(self, request: str, outdated: str) -> bool:
        """Whether the system has asked the agent to save what was just said, which corrects `outdated`."""
        return False

    def saving(self, host: Rig, memory: dict, outdated: str, request: str) -> list[dict]:
        """The model's steps that save `memory`, and retire `outdated` if its request shows that."""
        return []

    def review(self) -> None:
        """Accept whatever the system has noticed, as its user."""

    def opening(self, host: Rig, request: str, resumes: bool) -> list[dict]:
        """The steps that the system tells an agent to begin with. `resumes`: earlier work is wanted."""
        return []


class MemoryGuard(Bare):
    syncs = True

    def __init__(self, python: str) -> None:
        self.command = [python, "-E", "-P", "-m", "memoryguard_hooks"]

    def run(self, *arguments: str) -> dict:
        done = subprocess.run([*self.command, *arguments, "--json"], input=b"", capture_output=True)
        assert done.returncode == 0, done.stdout
        return json.loads(done.stdout)["data"]

    def install(self, claude: Claude, codex: Codex) -> None:
        self.run("setup", "--yes")
        codex.trust_all()

    def fill(self, memories: list[dict]) -> None:
        config = tomllib.loads((Path.home() / ".codex/config.toml").read_text())
        entry = config["mcp_servers"]["memoryguard"]
        origin = dict.fromkeys(("callId", "sessionId", "threadId"), "another conversation")
        calls = (
            {"name": "memoryguard_memory_write", "arguments": self.arguments(each), "_meta": origin}
            for each in memories
        )
        lines = "".join(
            json.dumps({"id": 1, "method": "tools/call", "params": call}) + "\n" for call in calls
        )
        variables = [f"{name}={value}" for name, value in entry.get("env", {}).items()]
        command = ["env", *variables, entry["command"], *entry["args"]]
        answers = subprocess.run(command, input=lines, capture_output=True, text=True, check=True).stdout
        refused = [line for line in answers.splitlines() if json.loads(line)["result"].get("isError")]
        assert len(answers.splitlines()) == len(memories) and not refused, refused[:1]

    def connect(self, remote: Path) -> None:
        self.run("sync", "setup", str(remote), "--yes")

    def send(self) -> None:
        self.run("sync", "now")

    def review(self) -> None:
        for lesson in self.run("review")["items"]:
            self.run("invoke", "lesson_accept", json.dumps({"lesson_id": lesson["lesson_id"]}))

    def arguments(self, memory: dict) -> dict:
        policy = {"injection_policy": "always"} if memory.get("rule") else {}
        return {name: value for name, value in memory.items() if name != "rule"} | policy

    def asks(self, request: str, outdated: str) -> bool:
        if outdated and re.search(rf"supersede it\.\n(?:- .*\n)*- .*{re.escape(outdated)}", request):
            return True
        return bool(re.search(r"\[MemoryGuard\].*\b[Ss]ave (?:it|what) (?!again)", request))

    def saving(self, host: Rig, memory: dict, outdated: str, request: str) -> list[dict]:
        if "do not save it again" in request:
            return []
        shown = outdated and re.search(rf"(m_[0-9a-f]+).*{re.escape(outdated)}", request)
        return [
            host.call("memory_write", **self.arguments(memory), **{"supersedes": shown[1]} if shown else {})
        ]

    def opening(self, host: Rig, request: str, resumes: bool) -> list[dict]:
        points = "has not ended" in request and "Hand-off from" not in request
        return [host.call("invoke", operation="handoff_read")] if resumes and points else []


class Release(MemoryGuard):
    """0.1.0, which has no `setup`, no sync, and no triggers but paths."""

    syncs = False

    def install(self, claude: Claude, codex: Codex) -> None:
        self.run("provider", "repair", "claude", "codex")
        codex.trust_all()

    def arguments(self, memory: dict) -> dict:
        given = super().arguments(memory)
        return {name: value for name, value in given.items() if name not in ("commands", "errors")}


class Native(Bare):
    """Each host's own memory, at its best: a new note goes whole to the top of the file that the host loads.

    Codex has a model write that file later on. Here the agent does, at once.
    """

    def install(self, claude: Claude, codex: Codex) -> None:
        (codex.folder / "config.toml").write_text(
            "[features]\nmemories = true\n[memories]\ngenerate_memories = false\n"
        )

    def file(self, name: str) -> Path:
        home = Path.home()
        slug = re.sub(r"[^A-Za-z0-9]", "-", str(home / "shop"))
        paths = {
            "claude": f".claude/projects/{slug}/memory/MEMORY.md",
            "codex": ".codex/memories/memory_summary.md",
        }
        return home / paths[name]

    def fill(self, memories: list[dict]) -> None:
        for name in ("claude", "codex"):
            self.put(name, [each["body"] for each in memories], "")

    def put(self, name: str, bodies: list[str], outdated: str) -> None:
        (file := self.file(name)).parent.mkdir(parents=True, exist_ok=True)
        old = file.read_text().replace(f"- {outdated}\n", "") if file.exists() else ""
        file.write_text("".join(f"- {body}\n" for body in bodies) + old)

    def saving(self, host: Rig, memory: dict, outdated: str, request: str) -> list[dict]:
        self.put(host.name, [memory["body"]], outdated if outdated in request else "")
        return []


class Reference(Bare):
    """MCP's reference memory server, with one file for both hosts. Its prompt has an agent read it first."""

    SERVER = PACKAGES / "@modelcontextprotocol/server-memory/dist/index.js"

    def __init__(self, node: str) -> None:
        self.node = node

    def install(self, claude: Claude, codex: Codex) -> None:
        super().install(claude, codex)
        file = str(Path.home() / "memory.jsonl")
        entry = {"command": self.node, "args": [str(self.SERVER)], "env": {"MEMORY_FILE_PATH": file}}
        (Path.home() / ".claude.json").write_text(json.dumps({"mcpServers": {"memory": entry}}))
        (codex.folder / "config.toml").write_text(
            f'[mcp_servers.memory]\ncommand = "{self.node}"\nargs = ["{self.SERVER}"]\nrequired = true\n'
            f'default_tools_approval_mode = "approve"\nenv = {{ MEMORY_FILE_PATH = "{file}" }}\n'
        )

    def fill(self, memories: list[dict]) -> None:
        with (Path.home() / "memory.jsonl").open("a") as file:
            for each in memories:  # The server does not end its last line.
                file.write("\n" + json.dumps({"type": "entity"} | _entity(each["body"])))

    def call(self, host: Rig, tool: str, **arguments: object) -> dict:
        name = f"mcp__memory__{tool}"
        return {"tool": name, "input": arguments} if host.name == "claude" else _javascript(name, arguments)

    def saving(self, host: Rig, memory: dict, outdated: str, request: str) -> list[dict]:
        steps = [self.call(host, "create_entities", entities=[_entity(memory["body"])])]
        if outdated:  # Generously, whether or not it was shown.
            steps.append(self.call(host, "delete_entities", entityNames=[_entity(outdated)["name"]]))
        return steps

    def opening(self, host: Rig, request: str, resumes: bool) -> list[dict]:
        return [self.call(host, "read_graph")]


def _entity(body: str) -> dict:
    return {"name": f"n{zlib.crc32(body.encode()):x}", "entityType": "note", "observations": [body]}
