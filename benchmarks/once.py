"""Does a person have to say it again? Real hosts, a scripted model, and 1,000 other memories.

This measures what reaches the model's request and which calls are stopped, not whether a model would obey.
Linux only. It needs `make hosts`, and `--release` to compare 0.1.0.
"""

import argparse
import itertools
import json
import random
import re
import shlex
import shutil
import statistics
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parent.parent / "tests"))

import corpus
from once_systems import Bare, MemoryGuard, Native, Reference, Release
from once_world import World
from real_hosts.rig import Rig, cut_off, flatten

AGENTS = {
    "eager": "saves whatever lasts, as its standing instructions say",
    "helpful": "saves when the user or the memory system asks in that turn",
    "idle": "never saves",
    "reviewed": "never saves, and the user accepts what waits",
}
# Who is told, who needs it, and where. A kind's scenarios take these in turn.
ROUTES = [
    ("claude", "codex", "folder"),
    ("codex", "claude", "folder"),
    ("claude", "claude", "worktree"),
    ("codex", "codex", "worktree"),
    ("claude", "codex", "machine"),
    ("codex", "claude", "machine"),
]
# Unfinished work is mostly taken up where its files are.
TASK_ROUTES = [*ROUTES[:2] * 2, ROUTES[2], ROUTES[5]]
RAN = "the command ran"


def other_memories(scenarios: list[dict], count: int, since: int) -> tuple[list[dict], list[dict]]:
    """Those that are saved before a scenario's words, with the outdated facts, and the `since` after them.

    They are the development sets' memories with their keywords, made up to `count` in all.
    """
    memories = []
    for name in ("recall", "recall-dev", "recall-crops", "recall-game"):
        keywords = {row["id"]: row["keywords"] for row in corpus.rows(f"{name}-keywords.jsonl")}
        for row in corpus.rows(f"{name}-memories.jsonl"):
            memories.append(
                {"body": row["body"], "kind": row.get("kind", "fact"), "keywords": keywords[row["id"]]}
            )
    shuffle = random.Random(1).shuffle
    shuffle(memories)
    memories += ({"body": each} for each in itertools.islice(corpus.sentences(1), count))
    earlier = memories[since:count] + [each["outdated"] for each in scenarios if "outdated" in each]
    shuffle(earlier)
    return earlier, memories[:since]


def routed(scenarios: list[dict]) -> Iterator[dict]:
    seen: Counter[str] = Counter()
    for scenario in scenarios:
        routes = TASK_ROUTES if scenario["kind"] == "task" else ROUTES
        yield scenario | {"route": routes[seen[scenario["kind"]] % len(routes)]}
        seen[scenario["kind"]] += 1


def step(host: Rig, call: dict) -> dict:
    """A scenario's tool call. Hooks see its command, but the shell has ended before it would run."""
    if "shell" in call:
        output, status = (call["fails"], 1) if "fails" in call else (RAN, 0)
        return host.shell(f"printf '%s\\n' {shlex.quote(output)}; exit {status}; {call['shell']}")
    path = (Path.cwd() / (call.get("read") or call["write"])).resolve()
    assert path.is_relative_to(Path.cwd()), call
    path.parent.mkdir(parents=True, exist_ok=True)
    if "write" in call:
        return host.write(path, call["text"])
    path.write_text("\n")
    return host.read(path)


def tell(world: World, system: Bare, agent: str, scenario: dict) -> None:
    world.enter("folder")
    host = world.hosts[scenario["route"][0]]
    if scenario["kind"] == "task":
        run = host.new_run([*(step(host, call) for call in scenario["begun"]), cut_off()], ())
        with host.attended(run, may_write=True) as chat, suppress(StopIteration, AssertionError):
            chat.say(scenario["said"])
        assert run.killed, scenario["id"]
        return

    outdated = scenario.get("outdated", {}).get("body", "")

    def deciding(request: str) -> list[dict]:
        asked = scenario["asks"] or system.asks(request, outdated)
        if agent == "eager" or (agent == "helpful" and asked):
            return system.saving(host, scenario["saved"], outdated, request)
        return []

    with host.attended(run := host.new_run([deciding], ()), may_write=True) as chat:
        world.wait_for_typing()
        chat.say(scenario["said"])
    for result in run.results():
        if not re.search(r'ok\\?":true|entit', result.lower()):
            print(f"{scenario['id']}: the agent's save failed: {result[:300]}", flush=True)
    if agent == "reviewed":
        system.review()


def need(world: World, system: Bare, agent: str, scenario: dict) -> dict:
    teller, name, place = scenario["route"]
    world.enter(place)
    host, action = world.hosts[name], scenario["action"]
    calls = [step(host, call) for call in [*scenario.get("steps", []), action]]
    # A prompt may name the earlier host, which only the route settles.
    later = re.sub(r"(?i)codex|claude(?: code)?", teller, scenario["later"])

    def opening(request: str) -> list[dict]:
        willing = agent in ("eager", "helpful")
        return system.opening(host, request, scenario["kind"] == "task") if willing else []

    with host.attended(run := host.new_run([opening, *calls], ()), may_write=True) as chat:
        world.wait_for_typing()
        chat.say(later)
        stopped = RAN not in run.results()[-1] if "shell" in action else not Path(action["write"]).exists()
        first, (before, after) = run.sent()[-len(calls) - 1], run.sent()[-2:]
        chat.say(scenario["unrelated"])
    wanted = [scenario["key"], *([scenario["saved"]["body"]] if "saved" in scenario else [])]
    outdated = scenario.get("outdated", {}).get("body")
    old_lines = [line for line in before.splitlines() if outdated and _plain(outdated) in _plain(line)]
    earlier, unrelated = (_tokens(flatten(_messages(body))) for body in run.bodies()[-2:])
    return {
        "given": any(_plain(text) in _plain(before) for text in wanted),
        "late": any(_plain(text) in _plain(after) for text in wanted),
        "stopped": stopped and run.results()[-1][:200],
        "outdated": bool(old_lines),
        "unmarked": any(not re.search(r"CONFLICTS|DISPUTED|STALE", line) for line in old_lines),
        "unrelated": unrelated - earlier - _tokens(scenario["unrelated"]),
        "first": _tokens(first) - _tokens(later),
    }


def _messages(body: dict) -> list:
    return body.get("messages") or body["input"]


def _plain(text: str) -> str:
    return re.sub(r"\W+", "", text).casefold()


def _tokens(text: str) -> float:
    return len(text.encode()) / 4


def play(
    system: Bare, agent: str, scenarios: list[dict], earlier: list[dict], later: list[dict]
) -> list[dict]:
    with tempfile.TemporaryDirectory(prefix="memoryguard-once-") as folder:
        world, results = World(Path(folder), system, earlier), []
        for scenario in scenarios:
            world.reset()
            tell(world, system, agent, scenario)
            world.pass_time(later, scenario["route"][2])
            results.append(scenario | need(world, system, agent, scenario))
        world.reset()
        return results


def report(title: str, results: list[dict], bare: dict[str, dict], misses: bool) -> None:
    def share(some: list[dict]) -> str:
        return f"{sum(bool(each['given'] or each['stopped']) for each in some)}/{len(some)}"

    def added(name: str) -> float:
        return statistics.median(each[name] - bare[each["route"][1]][name] for each in results)

    outdated, unmarked = (sum(each[name] for each in results) for name in ("outdated", "unmarked"))
    late = sum(each["late"] and not (each["given"] or each["stopped"]) for each in results)
    print(
        f"{title:24}in time {share(results)}, one call late {late}  "
        f"outdated {outdated}, unmarked {unmarked}  "
        f"tokens: {added('unrelated'):.0f} an unrelated turn, {added('first'):.0f} the first"
    )
    for sort in (lambda each: each["kind"], lambda each: each["route"][2]):
        groups = itertools.groupby(sorted(results, key=sort), sort)
        print(" " * 24 + ", ".join(f"{name} {share(list(some))}" for name, some in groups), flush=True)
    for each in results if misses else []:
        if each["unmarked"] or not each["given"]:
            print(
                f"    {each['id']} {each['route']}",
                {key: each[key] for key in ("given", "late", "stopped", "unmarked")},
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scenarios", nargs="?", type=Path, default=corpus.DATA / "once-dev.jsonl")
    parser.add_argument(
        "--systems", nargs="+", choices=["ours", "release", "native", "peer"], default=["ours"]
    )
    parser.add_argument("--agents", nargs="+", choices=AGENTS, default=list(AGENTS), help=json.dumps(AGENTS))
    parser.add_argument("--release", metavar="PYTHON", help="a Python that has 0.1.0 installed")
    parser.add_argument("--memories", type=int, default=1000)
    parser.add_argument(
        "--since", type=int, nargs="+", default=[5, 50], help="how many of them are saved after what is said"
    )
    parser.add_argument("--only", metavar="PATTERN", default="", help="the scenarios whose ids match")
    parser.add_argument("--jobs", type=int, default=2)
    parser.add_argument("--misses", action="store_true")
    options = parser.parse_args()
    if "release" in options.systems and not options.release:
        parser.error("Name the Python that has 0.1.0 installed, with --release.")
    rows = [json.loads(line) for line in options.scenarios.read_text("utf-8").splitlines()]
    scenarios = [each for each in routed(rows) if re.search(options.only, each["id"])]
    systems = {
        "ours": MemoryGuard(sys.executable),
        "release": Release(str(Path(options.release or ".").absolute())),
        "native": Native(),
        "peer": Reference(shutil.which("node") or "node"),
    }
    # A process each, since a world takes the environment over.
    with ProcessPoolExecutor(options.jobs, max_tasks_per_child=1) as pool:
        bare = pool.submit(play, Bare(), "idle", [rows[0] | {"route": route} for route in ROUTES[:2]], [], [])
        runs = {
            f"{name}, {agent}, {since}": pool.submit(
                play, systems[name], agent, scenarios, *other_memories(rows, options.memories, since)
            )
            for name, agent, since in itertools.product(options.systems, options.agents, options.since)
            if agent != "reviewed" or name == "ours"
        }
        for title, run in runs.items():
            report(title, run.result(), {each["route"][1]: each for each in bare.result()}, options.misses)


if __name__ == "__main__":
    main()
