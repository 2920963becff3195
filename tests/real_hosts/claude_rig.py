"""The real Claude Code, headless, against a scripted Messages API."""

import json
import re
from pathlib import Path

from real_hosts.rig import PREFIX, Rig, Run, flatten, fresh_id, text_of

TASK = "Carry out the delegated errand."


class ClaudeRun(Run):
    def role(self, path, body):
        last = flatten([message for message in body["messages"] if message["role"] == "user"][-1:])
        if "<summary>" in last and "TEXT ONLY" in last:
            return "compaction"
        if not body.get("tools") or "count_tokens" in path:
            return "side"
        return "subagent" if TASK in flatten(body["messages"][0]) else "main"

    def reply(self, role, step, body):
        if "tool" in step:
            block = {"type": "tool_use", "id": fresh_id("toolu"), "name": step["tool"], "input": {}}
            delta = {"type": "input_json_delta", "partial_json": json.dumps(step["input"])}
            self.calls[role].append(block["id"])
        else:
            block = {"type": "text", "text": ""}
            delta = {"type": "text_delta", "text": step["say"]}
        message = {"id": fresh_id("msg"), "type": "message", "role": "assistant", "model": body["model"]}
        usage = {"input_tokens": step["tokens"], "output_tokens": 1}
        stop = {"stop_reason": "tool_use" if "tool" in step else "end_turn"}
        return [
            {"type": "message_start", "message": message | {"content": [], "usage": usage}},
            {"type": "content_block_start", "index": 0, "content_block": block},
            {"type": "content_block_delta", "index": 0, "delta": delta},
            {"type": "content_block_stop", "index": 0},
            {"type": "message_delta", "delta": stop, "usage": usage},
            {"type": "message_stop"},
        ]

    def tool_results(self, body):
        lists = [message["content"] for message in body["messages"] if isinstance(message["content"], list)]
        for block in (block for blocks in lists for block in blocks if block["type"] == "tool_result"):
            yield block["tool_use_id"], text_of(block["content"])

    def offered_tools(self):
        """Our tools that the first request defines in full, each as text."""
        tools = [tool for tool in self.bodies()[0]["tools"] if not tool.get("defer_loading")]
        return {
            tool["name"].removeprefix(PREFIX): f"{tool['description']} {tool['input_schema']}"
            for tool in tools
            if tool["name"].startswith(PREFIX)
        }

    @property
    def session(self):
        return self.events[-1]["session_id"]

    @property
    def subagent(self):
        return next(event["agent_id"] for event in self.events if "agent_id" in event)


class Claude(Rig):
    name, variable, hooks_name = "claude", "CLAUDE_CONFIG_DIR", "settings.json"
    binary_glob = "@anthropic-ai/claude-code-*/claude"

    @property
    def native_memory(self):
        return self.folder / "projects" / re.sub(r"[^A-Za-z0-9]", "-", str(Path.cwd())) / "memory"

    def run(self, prompt, *script, subagent=(), cwd=None, may_write=False):
        arguments = ["-p", "--output-format", "stream-json", "--verbose", "--include-hook-events"]
        arguments += ["--allowedTools", "Bash,Write"] if may_write else []
        return self._run(ClaudeRun(script, subagent), arguments, prompt, cwd)

    def printed(self, prompt, *script):
        """What a script that allows one turn gets."""
        return self._run(ClaudeRun(script, ()), ["-p", "--max-turns", "1"], prompt, None).stdout

    def _run(self, run, arguments, prompt, cwd):
        with run.serving() as url:
            env = {
                "ANTHROPIC_BASE_URL": url,
                "ANTHROPIC_API_KEY": "dummy",
                "CLAUDE_CODE_TMPDIR": str(self.temporary),
                "CLAUDE_CODE_MAX_RETRIES": "0",
                "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
                "DISABLE_AUTOUPDATER": "1",
                "DISABLE_TELEMETRY": "1",
            }
            return self.finish(run, arguments, env, prompt, cwd)

    def notices(self, prompt):
        """What the user is shown in a turn."""
        return [e["content"] for e in self.run(prompt).events if e.get("subtype") == "informational"]

    def tool_use_id(self, run, role="main"):
        """The host's id for the run's one MCP call."""
        (call,) = run.calls[role]
        return call

    def call(self, tool, **arguments):
        return {"tool": f"{PREFIX}memoryguard_{tool}", "input": arguments}

    def shell(self, command):
        return {"tool": "Bash", "input": {"command": command}}

    def read(self, path):
        return {"tool": "Read", "input": {"file_path": str(path)}}

    def write(self, path, text):
        return {"tool": "Write", "input": {"file_path": str(path), "content": text}}

    def delegate(self, background=False):
        task = {"description": "Errand", "prompt": TASK, "run_in_background": background}
        return [{"tool": "Agent", "input": task}]
