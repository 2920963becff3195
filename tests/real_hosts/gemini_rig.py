"""The real Gemini CLI, headless, against a scripted generateContent API."""

import json
import os
import shutil

from real_hosts.rig import Rig, Run, flatten, fresh_id

# Found now: every test starts with an empty environment.
NODE = shutil.which("node")
QUIET_SETTINGS = {
    "security": {"auth": {"selectedType": "gemini-api-key"}},
    "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
    "privacy": {"usageStatisticsEnabled": False},
    "telemetry": {"enabled": False},
}


class GeminiRun(Run):
    def answer(self, path, body):
        role = "main" if "streamGenerateContent" in path else "side"
        self.requests.append((role, body))
        script = self.scripts.get(role)
        part = {"text": "done"}
        if script:
            self.calls[role].append(call := fresh_id("call"))
            part = {"functionCall": script.pop(0) | {"id": call}}
        candidate = {"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}
        reply = json.dumps({"candidates": [candidate], "usageMetadata": {"promptTokenCount": 100}})
        return f"data: {reply}\n\n" if role == "main" else reply

    def results(self):
        parts = (part for content in self.bodies()[-1]["contents"] for part in content["parts"])
        return [flatten(part["functionResponse"]["response"]) for part in parts if "functionResponse" in part]


class Gemini(Rig):
    binary_glob = "@google/gemini-cli/bundle/gemini.js"

    @classmethod
    def find(cls):
        return NODE and super().find()

    def run(self, prompt, *script):
        run = GeminiRun(script, ())
        with run.serving() as url:
            env = {
                "PATH": os.pathsep.join([os.path.dirname(NODE), os.defpath]),
                "GOOGLE_GEMINI_BASE_URL": url,
                "GEMINI_API_KEY": "dummy",
                # Play the user who trusts the folder.
                "GEMINI_CLI_TRUST_WORKSPACE": "true",
                "GEMINI_CLI_NO_RELAUNCH": "true",
            }
            # Edits are approved, so that only our hook can stop one. MCP calls are not.
            arguments = ["--model", "gemini-2.5-pro", "--approval-mode", "auto_edit", "--prompt", prompt]
            return self.finish(run, arguments, env, "", None)

    def call(self, tool, **arguments):
        return {"name": f"mcp_memoryguard_memoryguard_{tool}", "args": arguments}

    def write(self, path, text):
        return {"name": "write_file", "args": {"file_path": str(path), "content": text}}
