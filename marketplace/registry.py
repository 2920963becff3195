"""Print the MCP registry's `server.json`, under a namespace that its publisher owns."""

import argparse
import json
from typing import Any

from memoryguard_hooks import __version__

PACKAGE = "memoryguard-hooks"
VARIABLES = [
    {
        "name": "MEMORYGUARD_AGENT_ID",
        "description": f"This client's name. Bind it first with `uvx {PACKAGE} mcp config NAME`.",
        "isRequired": True,
    },
    {
        "name": "MEMORYGUARD_WORKSPACE",
        "description": "The project's folder, if the client neither starts there nor names it as a root.",
        "format": "filepath",
    },
    {
        "name": "MEMORYGUARD_HOME",
        "description": "The data directory, if it is not the usual one.",
        "format": "filepath",
    },
]


def entry(namespace: str) -> dict[str, Any]:
    package = {
        "registryType": "pypi",
        "identifier": PACKAGE,
        "version": __version__,
        "runtimeHint": "uvx",
        "transport": {"type": "stdio"},
        "packageArguments": [{"type": "positional", "value": "mcp"}],
        "environmentVariables": VARIABLES,
    }
    return {
        "$schema": "https://static.modelcontextprotocol.io/schemas/2025-12-11/server.schema.json",
        "name": f"{namespace}/{PACKAGE}",
        "title": "MemoryGuard",
        "description": "One shared, governed, local memory for coding agents",
        "version": __version__,
        "packages": [package],
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("namespace", help="io.github. and your account's name, or your domain reversed")
    print(json.dumps(entry(parser.parse_args().namespace), indent=2))
