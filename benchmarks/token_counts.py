"""Our token totals beside those of npm's `ccusage`, on the same transcripts."""

import argparse
import json
import os
import subprocess
from pathlib import Path

import corpus

COUNTS = {
    "input": "inputTokens",
    "output": "outputTokens",
    "cache_read": "cacheReadTokens",
    "cache_write": "cacheCreationTokens",
}


def printed(*command: str) -> dict:
    return json.loads(subprocess.run([*command, "--json"], capture_output=True, check=True).stdout)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ccusage", type=os.path.abspath, help="its executable")
    parser.add_argument("folder", type=os.path.abspath, help="holds .claude/projects and .codex/sessions")
    options, search_path = parser.parse_args(), os.environ["PATH"]
    with corpus.scratch_home():
        os.environ["PATH"] = search_path  # For node.
        for place in (".claude/projects", ".codex/sessions"):
            (Path.home() / place).parent.mkdir(exist_ok=True)
            (Path.home() / place).symlink_to(Path(options.folder, place))
        hosts = printed(*corpus.MEMORYGUARD, "usage", "--days", "3660")["data"]["by_host"]
        print(f"{'':18}{''.join(f'{name:>16}' for name in COUNTS)}")
        for ours in (host for host in hosts if host["replies"]):
            theirs = printed(options.ccusage, ours["provider"], "daily", "--offline")["totals"]
            for title, counts in (
                ("ours", map(ours.get, COUNTS)),
                ("ccusage", map(theirs.get, COUNTS.values())),
            ):
                print(f"{ours['provider']:8}{title:10}{''.join(f'{count or 0:16,}' for count in counts)}")


if __name__ == "__main__":
    main()
