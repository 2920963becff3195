"""The real Codex CLI, headless, against a scripted Responses API."""

import contextlib
import json
import os
import re
import shlex
import subprocess
from pathlib import Path

from real_hosts.rig import PREFIX, Rig, Run, flatten, fresh_id, text_of

KEY = {"RIG_KEY": "dummy"}


def _metadata(body):
    return json.loads(body["client_metadata"]["x-codex-turn-metadata"])


class CodexRun(Run):
    def role(self, path, body):
        metadata = _metadata(body)
        if metadata["request_kind"] != "turn":
            return "compaction" if metadata["request_kind"] == "compaction" else "side"
        if metadata.get("thread_source") == "memory_consolidation":
            return "side"
        return "subagent" if metadata.get("parent_thread_id") else "main"

    def reply(self, role, step, body):
        if "item" in step:
            item = step["item"] | {"call_id": fresh_id("call")}
            self.calls[role].append(item["call_id"])
        else:
            content = [{"type": "output_text", "text": step["say"]}]
            item = {"type": "message", "role": "assistant", "id": fresh_id("msg"), "content": content}
        response, tokens = {"id": fresh_id("resp")}, step["tokens"]
        usage = {"input_tokens": tokens, "output_tokens": 1, "total_tokens": tokens + 1}
        return [
            {"type": "response.created", "response": response},
            {"type": "response.output_item.done", "item": item},
            {"type": "response.completed", "response": response | {"usage": usage}},
        ]

    def tool_results(self, body):
        for item in body["input"]:
            if item.get("type", "").endswith("call_output"):
                yield item["call_id"], text_of(item["output"])

    def offered_tools(self):
        """Our tools that the first request defines in full, each as text."""
        first = self.bodies()[0]
        for group in first.get("tools") or []:
            if group.get("name") == "mcp__memoryguard":
                tools = [tool for tool in group["tools"] if not tool.get("defer_loading")]
                return {tool["name"]: f"{tool['description']} {tool['parameters']}" for tool in tools}
        # In code mode they are sections of another tool's description.
        return dict(re.findall(rf"### `{PREFIX}(\w+)`(.*?```ts.*?```)", flatten(first), re.DOTALL))

    @property
    def session(self):
        return _metadata(self.bodies()[0])["session_id"]

    @property
    def subagent(self):
        return _metadata(self.bodies("subagent")[0])["thread_id"]


class AppServer:
    """The protocol that Codex's own user interfaces speak."""

    def __init__(self, process):
        self.process = process
        self.ask("initialize", clientInfo={"name": "rig", "version": "1"})
        self.send(method="initialized")

    def send(self, **message):
        print(json.dumps(message), file=self.process.stdin, flush=True)

    def until(self, key, value):
        """The messages up to and including the first with this value."""
        messages = []
        for line in self.process.stdout:
            messages.append(json.loads(line))
            if messages[-1].get(key) == value:
                return messages
        raise AssertionError(f"Codex ended before {value}: {messages}")

    def ask(self, method, **params):
        self.send(id=method, method=method, params=params)
        reply = self.until("id", method)[-1]
        assert "result" in reply, reply
        return reply["result"]

    def hooks(self):
        return self.ask("hooks/list", cwds=[str(Path.cwd())])["data"][0]


class CodexChat:
    """One thread that takes prompt after prompt."""

    def __init__(self, server, run, **options):
        self.server, self.run = server, run
        self.thread = server.ask("thread/start", cwd=str(Path.cwd()), **options)["thread"]["id"]

    def say(self, prompt):
        """The request that the prompt led to, or "" if none."""
        before = len(self.run.sent())
        turn = {"threadId": self.thread, "input": [{"type": "text", "text": prompt}]}
        self.server.send(id="turn", method="turn/start", params=turn)
        self.messages = self.server.until("method", "turn/completed")
        return "".join(self.run.sent()[before:])

    def rewind(self):
        """Take back the last prompt."""
        last = self.messages[-1]["params"]["turn"]["id"]
        self.server.ask("thread/revert", threadId=self.thread, beforeTurnId=last)


def _function(name, arguments, **namespace):
    return {"item": {"type": "function_call", "name": name, "arguments": json.dumps(arguments), **namespace}}


def _custom(name, text):
    return {"item": {"type": "custom_tool_call", "name": name, "input": text}}


def _javascript(name, argument):
    return _custom("exec", f"text(await tools.{name}({json.dumps(argument)}));")


def _settings(url):
    """Flags that point the host at our model and switch off its own traffic."""
    provider = f'name="rig",base_url="{url}/v1",wire_api="responses",env_key="RIG_KEY"'
    settings = [
        'model_provider="rig"',
        f"model_providers.rig={{{provider},request_max_retries=0,stream_max_retries=0}}",
        "analytics.enabled=false",
        "feedback.enabled=false",
        "check_for_update_on_startup=false",
        # With plugins it fetches its vendor's catalog, so they are on only behind a test's dead-end proxy.
        f"features.plugins={json.dumps('HTTPS_PROXY' in os.environ)}",
        "features.apps=false",
        # It gives a server a second to start, which a busy machine misses. No test may depend on speed.
        "mcp_optional_startup_grace_ms=60000",
        "features.daemon_auto_start=false",
    ]
    return [part for setting in settings for part in ("-c", setting)]


class Codex(Rig):
    """With its default model, which calls tools from JavaScript ("code mode")."""

    name, variable, hooks_name = "codex", "CODEX_HOME", "hooks.json"
    binary_glob = "@openai/codex-*/vendor/*/bin/codex"
    model_flags = ()
    new_run = CodexRun

    @property
    def native_memory(self):
        return self.folder / "memories"

    def run(self, prompt, *script, subagent=(), cwd=None, may_write=False):
        run = CodexRun(script, subagent)
        with run.serving() as url:
            arguments = ["exec", *_settings(url), *self.model_flags]
            # Without a sandbox, nothing but our hook can be what stopped a write.
            arguments += ["-s", "danger-full-access"] if may_write else []
            return self.finish(run, [*arguments, "-"], KEY, prompt, cwd)

    def resume(self, session, prompt, fork=False):
        run = CodexRun((), ())
        with run.serving() as url:
            arguments = ["exec", *_settings(url), "fork" if fork else "resume", session, "-"]
            return self.finish(run, arguments, KEY, prompt, None)

    @contextlib.contextmanager
    def chat(self):
        with self.app_server(run := CodexRun((), ())) as server:
            yield CodexChat(server, run)

    @contextlib.contextmanager
    def attended(self, run, may_write=False):
        """A conversation through the protocol of the editor extension, where a person is present."""
        options = {"sandbox": "danger-full-access", "approvalPolicy": "never"} if may_write else {}
        with self.app_server(run) as server:
            run.process = server.process
            yield CodexChat(server, run, **options)

    def printed(self, prompt, *script):
        """What a script gets."""
        return self.run(prompt, *script).stdout

    @contextlib.contextmanager
    def app_server(self, run=None):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        with (
            (run or CodexRun((), ())).serving() as url,
            self.started([*_settings(url), "app-server"], KEY, **pipes) as process,
        ):
            yield AppServer(process)

    def hooks(self):
        """The host's own view of the installed hooks."""
        with self.app_server() as server:
            return server.hooks()

    def trust_all(self):
        """Play the user at "Hooks need review": Codex itself records each hook's hash."""
        with self.app_server() as server:
            records = {hook["key"]: {"trusted_hash": hook["currentHash"]} for hook in server.hooks()["hooks"]}
            edit = {"keyPath": "hooks.state", "value": records, "mergeStrategy": "upsert"}
            server.ask("config/batchWrite", edits=[edit])

    def notices(self, prompt):
        """What an interface is given to show the user in a turn: `codex exec` prints none of it."""
        with self.chat() as chat:
            chat.say(prompt)
        hooks = [each["params"]["run"] for each in chat.messages if each.get("method") == "hook/completed"]
        return [entry["text"] for hook in hooks for entry in hook["entries"] if entry["kind"] == "warning"]

    def tool_use_id(self, run, role="main"):
        """The host's id for the run's one MCP call. In code mode the model never sees it."""
        (rollout,) = self.folder.glob(f"sessions/**/*{run.session if role == 'main' else run.subagent}.jsonl")
        items = [json.loads(line)["payload"].get("item", {}) for line in rollout.read_bytes().splitlines()]
        (call,) = (item["id"] for item in items if item.get("type") == "McpToolCall")
        return call

    def call(self, tool, **arguments):
        return _javascript(f"{PREFIX}memoryguard_{tool}", arguments)

    def shell(self, command):
        return _javascript("exec_command", {"cmd": command})

    def read(self, path):
        return self.shell(f"cat {shlex.quote(str(path))}")

    def write(self, path, text):
        lines = "".join(f"+{line}\n" for line in text.splitlines())
        return _javascript("apply_patch", f"*** Begin Patch\n*** Add File: {path}\n{lines}*** End Patch\n")

    def add_note(self, text):
        return _javascript(
            "memories__add_ad_hoc_note", {"filename": "2026-01-31T09-30-00-a.md", "note": text}
        )

    def delegate(self):
        # A forked subagent would inherit the rules with its parent's history.
        task = {"task_name": "errand", "message": "Carry out the errand.", "fork_turns": "none"}
        return [
            _function("spawn_agent", task, namespace="collaboration"),
            _function("wait_agent", {}, namespace="collaboration"),
        ]


class DirectCodex(Codex):
    """With a model that calls our tools itself. Only `call` is scripted for it."""

    model_flags = ("-m", "gpt-5.5")

    def call(self, tool, **arguments):
        return _function(f"memoryguard_{tool}", arguments, namespace="mcp__memoryguard")
