"""A throw-away home, and stand-ins that run what was installed there just as the real hosts would."""

import asyncio
import json
import os
import re
import subprocess
import sys
import tomllib
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from memoryguard_hooks import MemoryGuardError


class Stage:
    def __init__(self, folder: Path) -> None:
        self.home = folder
        # Nothing else is inherited: CLAUDE_CONFIG_DIR or CODEX_HOME would point at the user's real files.
        self.env = {name: os.environ[name] for name in ("PATH", "SYSTEMROOT") if name in os.environ}
        self.env |= {
            "HOME": str(folder),
            "USERPROFILE": str(folder),
            "MEMORYGUARD_HOME": str(folder / "data"),
        }

    def run(self, command: list[str] | str, cwd: Path, stdin: str = "") -> str:
        shell = isinstance(command, str)
        result = subprocess.run(
            command,
            shell=shell,
            cwd=cwd,
            env=self.env,
            input=stdin.encode(),
            capture_output=True,
            check=False,
        )
        if result.returncode:
            raise MemoryGuardError(
                "demo_failed", f"{command} failed: {(result.stdout + result.stderr).decode()}"
            )
        return result.stdout.decode().strip()

    def memoryguard(self, cwd: Path, *arguments: str) -> str:
        return self.run([sys.executable, "-E", "-P", "-m", "memoryguard_hooks", *arguments], cwd)

    def claude(self, cwd: Path) -> "StandIn":
        server = json.loads((self.home / ".claude.json").read_bytes())["mcpServers"]["memoryguard"]
        return StandIn(self, "Claude Code", self.home / ".claude" / "settings.json", server, cwd)

    def codex(self, cwd: Path) -> "StandIn":
        config = tomllib.loads((self.home / ".codex" / "config.toml").read_text(encoding="utf-8"))
        return StandIn(
            self, "Codex", self.home / ".codex" / "hooks.json", config["mcp_servers"]["memoryguard"], cwd
        )

    def cut_claude_off(self, cwd: Path, request: str, command: str, failure: str) -> None:
        """Leave the transcript of a Claude Code that was killed after a failed command."""
        call = {"type": "tool_use", "id": "call", "name": "Bash", "input": {"command": command}}
        result = {"type": "tool_result", "tool_use_id": "call", "content": f"Exit code 1\n{failure}"}
        messages = [("user", request), ("assistant", [call]), ("user", [result | {"is_error": True}])]
        common = {"sessionId": "cut-off", "cwd": str(cwd), "timestamp": datetime.now(UTC).isoformat()}
        rows = [
            common | {"type": role, "uuid": str(number), "message": {"role": role, "content": content}}
            for number, (role, content) in enumerate(messages)
        ]
        folder = self.home / ".claude" / "projects" / re.sub(r"[^A-Za-z0-9]", "-", str(cwd))
        folder.mkdir(parents=True)
        (folder / "cut-off.jsonl").write_text("".join(f"{json.dumps(row)}\n" for row in rows), "utf-8")


class StandIn:
    def __init__(self, stage: Stage, title: str, hooks_file: Path, server: dict[str, Any], cwd: Path) -> None:
        self.stage, self.title, self.server, self.cwd = stage, title, server, cwd
        self.hooks = json.loads(hooks_file.read_bytes())["hooks"]

    def fire(self, event: str, **fields: Any) -> dict[str, str]:
        """Run the hooks installed for an event. Returns who saw what."""
        payload = json.dumps({"hook_event_name": event, "session_id": "demo", "cwd": str(self.cwd), **fields})
        saw = {}
        for group in self.hooks[event]:
            if re.fullmatch(group.get("matcher", ".*"), fields.get("tool_name", "")):
                (handler,) = group["hooks"]
                command = [handler["command"], *handler["args"]] if "args" in handler else handler["command"]
                reply = json.loads(self.stage.run(command, self.cwd, payload) or "{}")
                specific = reply.get("hookSpecificOutput", {})
                saw["the user saw"] = reply.get("systemMessage")
                saw[f"{self.title} saw"] = specific.get("additionalContext") or specific.get(
                    "permissionDecisionReason"
                )
        return {who: text for who, text in saw.items() if text}

    def call(self, tool: str, **arguments: Any) -> dict[str, str]:
        from mcp import Client, StdioServerParameters

        async def ask() -> Any:
            entry = {"command": self.server["command"], "args": self.server["args"], "cwd": self.cwd}
            async with Client(
                StdioServerParameters(**entry, env=self.stage.env | self.server["env"])
            ) as client:
                return await client.call_tool(tool, arguments)

        return {f"{self.title} saw": asyncio.run(ask()).content[0].text}
