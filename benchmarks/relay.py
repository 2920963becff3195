"""A relay under load while it and its devices are killed, and what a search costs through it."""

import argparse
import itertools
import json
import os
import re
import statistics
import subprocess
import sys
import threading
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from http.client import HTTPException
from pathlib import Path
from typing import Any

import corpus
import httpx2
from portal import SCOPES, Client, local_client, summary, timed

from memoryguard_hooks.app import App
from memoryguard_hooks.plugins.portal.relay import accounts
from memoryguard_hooks.plugins.portal.relay.store import Store

PASSWORD = "a synthetic password"
NEEDLE = "quagga"  # In every request and every answer.
DEVICES_OF_AN_ACCOUNT = 10
FAILURES = (OSError, HTTPException, RuntimeError)
# Several devices share a process, so that 50 fit on one machine. Each has its own store, portal and line.
DEVICES = """
import json, sys
from memoryguard_hooks.app import App
from memoryguard_hooks.memory.context import OPERATOR, Caller, Context
from memoryguard_hooks.plugins.portal.server import Portal

for home, folder in json.loads(sys.argv[1]):
    portal = Portal(home, 0).__enter__()
    with Context(App(home), Caller(OPERATOR, "cli", operator=True), folder) as context:
        context.call("portal_expose", scopes=sys.argv[2:])
print(json.dumps({"data": {"url": portal.url, "operator_token": portal.operator_token}}), flush=True)
sys.stdin.read()
"""


class Program:
    def __init__(self, stack: ExitStack, command: list[str], **options: Any) -> None:
        self.command, self._options = command, options
        self.start()
        stack.callback(self.kill)

    def start(self) -> None:
        self.process = subprocess.Popen(
            self.command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, **self._options
        )

    def ready(self) -> dict[str, str]:
        return json.loads(self.process.stdout.readline())["data"]

    def restart(self) -> None:
        """Without waiting for it, so that a slow start cannot stretch the run."""
        self.kill()
        self.start()

    def kill(self) -> None:
        with self.process:
            self.process.kill()


class Owner:
    """An account's browser."""

    def __init__(self, home: Path, origin: str, name: str) -> None:
        with Store(str(home)) as store:
            accounts.set_password(store, name, PASSWORD, new=True)
        self.browser = httpx2.Client(base_url=origin, trust_env=False, timeout=90)
        signed_in = self.browser.post("/account/", data={"do": "sign_in", "name": name, "password": PASSWORD})
        self._key = httpx2.URL(signed_in.headers["location"]).params
        self.ticket = re.search('name="ticket" value="(.+?)"', self.get("/account/"))[1]

    def get(self, address: str) -> str:
        return self.browser.get(httpx2.URL(address).copy_merge_params(self._key)).text

    def post(self, address: str, **fields: object) -> str:
        url = httpx2.URL(address).copy_merge_params(self._key)
        return self.browser.post(url, data={"ticket": self.ticket, **fields}).headers["location"]


class Device:
    def __init__(self, home: str, folder: str, name: str, owner: Owner) -> None:
        self.place, self.name, self.owner, self._app = (home, folder), name, owner, App(home)
        self.memory = f"The {NEEDLE} lives on {name}."
        self.call("memory_write", body=self.memory)
        self.url = str(owner.browser.base_url).rstrip("/")
        offer = {"url": self.url, "scopes": SCOPES, "name": name, "credential_file": f"{home}/credential"}
        owner.post(self.call("portal_register", **offer)["link"], do="confirm")

    def call(self, operation: str, **arguments: object) -> Any:
        with corpus.operator(self.place[1], self._app) as context:
            return context.call(operation, **arguments)

    def client(self) -> Client:
        def allow(client: Client, page: str) -> str:
            forms = self.owner.get(page).split("<form")
            (form,) = [each for each in forms if f" on {self.name}<" in each]
            exposure = re.search('name="exposure" value="(.+?)"', form)[1]
            return self.owner.post(page, do="allow", exposure=exposure, scope=SCOPES)

        return Client(self.url, allow)

    def titles(self) -> list[str]:
        titles, offset = [], 0
        while offset is not None:
            found = self.call("journal_list", limit=1000, offset=offset)
            titles, offset = titles + [task["title"] for task in found["items"]], found["next_offset"]
        return titles


def run_devices(stack: ExitStack, devices: list[Device]) -> Program:
    places = json.dumps([device.place for device in devices])
    return Program(stack, [sys.executable, "-P", "-c", DEVICES, places, *SCOPES])


def until_served(client: Client) -> None:
    deadline = time.monotonic() + 120
    while time.monotonic() < deadline:
        with suppress(*FAILURES):
            client.connection.close()
            client.call("journal_list", limit=1)
            return
        time.sleep(0.5)
    raise SystemExit("A client was not served again within 2 minutes.")


def compare(stack: ExitStack, device: Device, searches: int, sizes: list[int]) -> None:
    """The same search through both doors, in turns, so that a drift in speed hits both alike."""
    doors = {"the portal": local_client(**run_devices(stack, [device]).ready()), "the relay": device.client()}
    queries = [row["prompt"][:2_000] for row in corpus.rows("recall-prompts.jsonl")]
    sentences = corpus.sentences(seed=1)
    for before, size in itertools.pairwise([0, *sizes]):
        corpus.fill(list(itertools.islice(sentences, size - before)))
        times: dict[str, list[float]] = {name: [] for name in doors}
        for client in doors.values():
            until_served(client)
        for query in itertools.islice(itertools.cycle(queries), searches):
            first, second = (
                timed(times[name], doors[name].call, "portal_search", query=query) for name in doors
            )
            assert first == second
        near, far = map(statistics.median, times.values())
        through = "; ".join(f"through {name} {summary(times[name])}" for name in doors)
        print(f"A search among {size:,} memories: {through}; {far / near:.2f} times")


class Crowd:
    """Each write is sent once and has no operation_id, so only the relay could double it."""

    def __init__(self) -> None:
        self.over = threading.Event()
        self.times: list[float] = []
        self.errors: list[str] = []
        self.crossed: list[str] = []
        self.acknowledged: list[str] = []

    def round(self, client: Client, device: Device, title: str) -> None:
        hits = timed(self.times, client.call, "portal_search", query=NEEDLE)["memories"]
        if [hit["text"] for hit in hits] != [device.memory]:
            self.crossed.append(title)
        made = timed(self.times, client.call, "journal_create", title=title)
        self.acknowledged.append(title)
        if timed(self.times, client.call, "journal_read", task_id=made["task_id"])["title"] != title:
            self.crossed.append(title)

    def work(self, number: int, client: Client, device: Device) -> None:
        steps = itertools.count()
        while not self.over.is_set():
            try:
                self.round(client, device, f"{NEEDLE} {device.name} {number} {next(steps)}")
            except FAILURES as error:
                self.errors.append(str(error) if type(error) is RuntimeError else "no connection")
                client.connection.close()
                self.over.wait(0.5)
        until_served(client)
        self.round(client, device, f"{NEEDLE} {device.name} {number} last")


def evenly(count: int, seconds: float, action: Callable[[int], None]) -> None:
    start = time.monotonic()
    for number in range(count):
        time.sleep(max(0, start + seconds * (number + 1) / (count + 1) - time.monotonic()))
        action(number)


def load(
    stack: ExitStack, relay: Program, devices: list[Device], options: argparse.Namespace
) -> Counter[str]:
    step = options.devices_in_a_process
    hosts = [run_devices(stack, devices[at : at + step]) for at in range(0, len(devices), step)]
    for host in hosts:
        host.ready()
    pairs = [
        (device.client(), device) for device in itertools.islice(itertools.cycle(devices), options.clients)
    ]
    for client, _ in pairs:
        until_served(client)
    crowd, seconds, start = Crowd(), options.seconds, time.monotonic()
    with ThreadPoolExecutor(len(pairs) + 2) as pool:
        work = [pool.submit(crowd.work, number, *pair) for number, pair in enumerate(pairs)]
        try:
            kills = [
                pool.submit(evenly, options.relay_kills, seconds, lambda number: relay.restart()),
                pool.submit(evenly, options.device_kills, seconds, lambda n: hosts[n % len(hosts)].restart()),
            ]
            time.sleep(seconds)
            for each in kills:
                each.result()
        finally:
            crowd.over.set()
    for each in work:
        each.result()
    late = time.monotonic() - start - seconds
    print(f"{len(devices)} devices and {len(pairs)} clients for {seconds} s; all done {late:.0f} s later")
    print(f"Kills: {options.relay_kills} of the relay, {options.device_kills} of {step} devices at once")
    print(f"{len(crowd.times):,} answers, {summary(crowd.times)}. Refused: {dict(Counter(crowd.errors))}")
    kept = [(device.name, title) for device in devices for title in device.titles()]
    titles = {title for _, title in kept}
    print(f"{len(crowd.acknowledged):,} writes acknowledged, {len(kept):,} kept")
    return Counter(
        {
            "crossed answers": len(crowd.crossed) + sum(title.split()[1] != name for name, title in kept),
            "doubled writes": len(kept) - len(titles),
            "lost writes": len(set(crowd.acknowledged) - titles),
        }
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    sizes = {"devices": 50, "clients": 200, "seconds": 60, "devices-in-a-process": 5, "searches": 300}
    for name, default in (sizes | {"relay-kills": 2, "device-kills": 6}).items():
        parser.add_argument(f"--{name}", type=int, default=default)
    options = parser.parse_args()
    with corpus.scratch_home() as project, ExitStack() as stack:
        (home := project.parent / "relay").mkdir()
        output = {"stderr": stack.enter_context((home / "stderr").open("ab"))}
        command = [*corpus.MEMORYGUARD, "relay", "serve", "--json", "--port", "0"]
        relay = Program(stack, command, env=os.environ | {"MEMORYGUARD_HOME": str(home)}, **output)
        origin = relay.ready()["relay"]
        command[-1] = origin.rpartition(":")[2]
        if options.searches:
            device = Device(
                os.environ["MEMORYGUARD_HOME"], str(project), "timed", Owner(home, origin, "timed")
            )
            with ExitStack() as briefly:
                compare(briefly, device, options.searches, [100, 10_000])
        if not options.devices:
            return
        count = -(-options.devices // DEVICES_OF_AN_ACCOUNT)
        owners = [Owner(home, origin, f"owner{number}") for number in range(count)]
        devices = [
            Device(str(project.parent / f"device{n}"), str(project), f"device{n}", owners[n % count])
            for n in range(options.devices)
        ]
        faults = load(stack, relay, devices, options)
        files = [path for path in home.rglob("*") if path.is_file()]
        faults["files with a body"] = sum(NEEDLE.encode() in path.read_bytes() for path in files)
        with suppress(OSError):  # Linux alone.
            peak = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{relay.process.pid}/status").read_text())[1]
            print(f"The relay's peak memory since its last start: {int(peak) // 1024} MiB")
    print("Faults:", ", ".join(f"{name} {count}" for name, count in faults.items()))
    sys.exit(bool(faults.total()))


if __name__ == "__main__":
    main()
