"""The real Claude Code, headless, against a scripted Messages API."""

import contextlib
import json
import re
import subprocess
import time
import uuid
from pathlib import Path

from real_hosts.rig import PATIENCE, PREFIX, Rig, Run, flatten, fresh_id, text_of

TASK = "Carry out the delegated errand."
STREAMING = ("-p", "--output-format", "stream-json", "--verbose", "--include-hook-events")


class ClaudeRun(Run):
    def role(self, path, body):
        last = flatten([message for message in body["messages"] if message["role"] == "user"][-1:])
        if "<summary>" in last and "TEXT ONLY" in last:
            return "compaction"
        if not body.get("tools") or "count_tokens" in path:
            return "side"
        # The task itself is gone once a subagent has been compacted.
        delegated = TASK in flatten(body["messages"][0]) or "cc_is_subagent=true" in flatten(body["system"])
        return "subagent" if delegated else "main"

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


class ClaudeChat:
    """One process that takes prompt after prompt, as under the Agent SDK."""

    def __init__(self, process, run, projects):
        self.process, self.run, self.projects = process, run, projects

    def _ask(self, answer, **message):
        print(json.dumps(message), file=self.process.stdin, flush=True)
        return next(event for event in map(json.loads, self.process.stdout) if event["type"] == answer)

    def _written(self, text):
        """Wait for the transcript, which a script outruns and a person does not."""
        deadline = time.monotonic() + PATIENCE
        while not any(text in path.read_text() for path in self.projects.glob("*/*.jsonl")):
            assert time.monotonic() < deadline
            time.sleep(0.05)

    def say(self, prompt):
        """The request that the prompt led to, or "" if none."""
        self.last, before = str(uuid.uuid4()), len(self.run.sent())
        self._ask("result", type="user", uuid=self.last, message={"role": "user", "content": prompt})
        if "BLOCK" in prompt:
            self._written("blocked by hook")
        return "".join(self.run.sent()[before:])

    def rewind(self):
        """Take back the last prompt."""
        request = {"subtype": "rewind_conversation", "target_message_uuid": self.last}
        self._ask("control_response", type="control_request", request_id="1", request=request)
        self._written('"rewound":true')


class Claude(Rig):
    name, variable, hooks_name = "claude", "CLAUDE_CONFIG_DIR", "settings.json"
    binary_glob = "@anthropic-ai/claude-code-*/claude"
    new_run = ClaudeRun

    @property
    def native_memory(self):
        return self.folder / "projects" / re.sub(r"[^A-Za-z0-9]", "-", str(Path.cwd())) / "memory"

    def run(self, prompt, *script, subagent=(), cwd=None, may_write=False):
        arguments = [
            *STREAMING,
            *(["--allowedTools", "Bash,Write,mcp__plugin_memoryguard_memoryguard"] if may_write else []),
        ]
        return self._run(ClaudeRun(script, subagent), arguments, prompt, cwd)

    def resume(self, session, prompt, fork=False):
        arguments = [*STREAMING, "--resume", session, *["--fork-session"] * fork]
        return self._run(ClaudeRun((), ()), arguments, prompt, None)

    @contextlib.contextmanager
    def chat(self):
        run, pipes = ClaudeRun((), ()), {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        arguments = [*STREAMING, "--input-format", "stream-json"]
        with run.serving() as url, self.started(arguments, self._env(url), **pipes) as process:
            yield ClaudeChat(process, run, self.folder / "projects")

    @contextlib.contextmanager
    def attended(self, run, may_write=False):
        """A conversation through the protocol of the editor extension, where a person is present."""
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        arguments = [*STREAMING, "--input-format", "stream-json", "--permission-prompt-tool", "stdio"]
        arguments += ["--permission-mode", "default"]
        arguments += ["--allowedTools", "Bash,Write,mcp__memory"] if may_write else []
        with run.serving() as url:
            env = self._env(url) | {
                "CLAUDE_CODE_ENTRYPOINT": "claude-vscode",
                "ANTHROPIC_AUTH_TOKEN": "dummy",
            }
            with self.started(arguments, env, **pipes) as run.process:
                yield ClaudeChat(run.process, run, self.folder / "projects")

    def printed(self, prompt, *script):
        """What a script that allows one turn gets."""
        return self._run(ClaudeRun(script, ()), ["-p", "--max-turns", "1"], prompt, None).stdout

    def _run(self, run, arguments, prompt, cwd):
        with run.serving() as url:
            return self.finish(run, arguments, self._env(url), prompt, cwd)

    def _env(self, url):
        return {
            "ANTHROPIC_BASE_URL": url,
            "ANTHROPIC_API_KEY": "dummy",
            "CLAUDE_CODE_TMPDIR": str(self.temporary),
            "CLAUDE_CODE_MAX_RETRIES": "0",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "DISABLE_AUTOUPDATER": "1",
            "DISABLE_TELEMETRY": "1",
        }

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
