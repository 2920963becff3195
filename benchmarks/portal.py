"""The portal under concurrent clients, and what one search costs over HTTP beside stdio."""

import argparse
import base64
import hashlib
import json
import os
import re
import secrets
import statistics
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection
from typing import Any
from urllib.parse import parse_qs, urlencode, urlsplit

import corpus

SCOPES = ["knowledge:read", "journal:read", "journal:write"]
CALLBACK = "http://127.0.0.1/callback"
FORM = {"Content-Type": "application/x-www-form-urlencoded"}
JSON = {"Content-Type": "application/json", "Accept": "application/json, text/event-stream"}


def data(answer: str) -> Any:
    envelope = corpus.envelope(answer)
    if not envelope["ok"]:
        raise RuntimeError(envelope["code"])
    return envelope["data"]


class Client:
    """One kept-alive connection, with a registration and a grant of its own."""

    def __init__(self, url: str, allow: Callable[["Client", str], str]) -> None:
        """`allow` plays the user at a consent page, and returns where that leads."""
        self.connection = HTTPConnection(urlsplit(url).netloc, timeout=90)
        registered = self.post("/register", json.dumps({"redirect_uris": [CALLBACK]}), JSON)
        self.id = json.loads(registered)["client_id"]
        verifier = secrets.token_urlsafe(48)
        challenge = base64.urlsafe_b64encode(hashlib.sha256(verifier.encode()).digest()).rstrip(b"=")
        sent = self.form("/authorize", response_type="code", code_challenge=challenge, redirect_uri=CALLBACK)
        page = "{0.path}?{0.query}".format(urlsplit(sent))
        (code,) = parse_qs(urlsplit(allow(self, page)).query)["code"]
        self.collect(
            grant_type="authorization_code", code=code, code_verifier=verifier, redirect_uri=CALLBACK
        )

    def post(self, path: str, body: str, headers: dict[str, str]) -> str:
        """Where the answer leads, or else its text."""
        self.connection.request("POST", path, body, headers)
        response = self.connection.getresponse()
        text = response.read().decode()
        if response.status >= 400:
            raise RuntimeError(f"{path}: {response.status} {text}")
        return response.headers["location"] or text

    def form(self, path: str, **fields: object) -> str:
        return self.post(path, urlencode({"client_id": self.id, **fields}, doseq=True), FORM)

    def collect(self, **fields: object) -> None:
        self.tokens = json.loads(self.form("/token", **fields))

    def call(self, tool: str, **arguments: object) -> Any:
        headers = JSON | {"Authorization": f"Bearer {self.tokens['access_token']}"}
        return data(self.post("/mcp", corpus.tool_call(f"memoryguard_{tool}", arguments), headers))


def local_client(url: str, operator_token: str) -> Client:
    def allow(client: Client, page: str) -> str:
        shown = client.form(page, token=operator_token)
        hidden = dict(re.findall(r'name="(ticket|exposure)" value="(.+?)"', shown))
        return client.form(page, do="allow", scope=SCOPES, **hidden)

    return Client(url, allow)


def timed(times: list[float], call: Callable[..., Any], *given: Any, **named: Any) -> Any:
    start = time.perf_counter()
    result = call(*given, **named)
    times.append((time.perf_counter() - start) * 1000)
    return result


def summary(times: list[float]) -> str:
    return f"median {statistics.median(times):.1f} ms, p95 {statistics.quantiles(times, n=20)[-1]:.1f} ms"


def compare(client: Client, queries: list[str]) -> None:
    """The same operation through both doors, in turns, so that a drift in speed hits both alike."""
    pipes: Any = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    environment = os.environ | {"MEMORYGUARD_AGENT_ID": "claude"}
    with subprocess.Popen([*corpus.MEMORYGUARD, "mcp"], env=environment, **pipes) as server:

        def stdio(tool: str, **arguments: object) -> Any:
            print(corpus.tool_call(f"memoryguard_{tool}", arguments), end="", file=server.stdin, flush=True)
            return data(server.stdout.readline())

        doors = {"stdio": stdio, "HTTP": client.call}
        times: dict[str, list[float]] = {name: [] for name in doors}
        for query in queries:
            first, second = (timed(times[name], doors[name], "portal_search", query=query) for name in doors)
            assert first == second
    for name in doors:
        print(f"A search over {name}: {summary(times[name][1:])}")
    stdio_time, http_time = (statistics.median(times[name][1:]) for name in doors)
    print(f"HTTP beside stdio: {http_time / stdio_time:.2f} times, {http_time - stdio_time:+.1f} ms")


def crowd(connect: Callable[[], Client], clients: int, queries: list[str]) -> int:
    """Each client gets its grant, then searches, fetches, writes twice and refreshes. Returns the errors."""
    times: list[float] = []
    errors: Counter[str] = Counter()
    task_id = connect().call("journal_create", title="Shared by all")["task_id"]

    def work(number: int) -> None:
        client = connect()
        for step, query in enumerate(queries):
            try:
                for hit in timed(times, client.call, "portal_search", query=query)["memories"][:1]:
                    timed(times, client.call, "portal_fetch", id=hit["id"], content_hash=hit["content_hash"])
                note = {"task_id": task_id, "text": "Checked.", "operation_id": f"{number}/{step}"}
                for _ in range(2):
                    timed(times, client.call, "journal_append", **note)
                client.collect(grant_type="refresh_token", refresh_token=client.tokens["refresh_token"])
            except (OSError, KeyError, RuntimeError) as error:
                errors[repr(error)] += 1

    start = time.perf_counter()
    with ThreadPoolExecutor(clients) as pool:
        list(pool.map(work, range(clients)))
    rate = len(times) / (time.perf_counter() - start)
    notes, wanted = connect().call("journal_read", task_id=task_id)["total"] - 1, clients * len(queries)
    print(f"{clients} clients: {len(times):,} calls, {rate:.0f} a second, {summary(times)}")
    print(f"Errors: {errors.total()}. Notes kept: {notes} of {wanted}, each sent twice.", *errors, sep="\n")
    return errors.total() + abs(notes - wanted)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--memories", type=int, default=10_000)
    parser.add_argument("--clients", type=int, default=20)
    parser.add_argument("--rounds", type=int, default=25)
    options = parser.parse_args()
    queries = [row["prompt"][:2_000] for row in corpus.rows("recall-prompts.jsonl")]
    command = [*corpus.MEMORYGUARD, "portal", "--port", "0", "--expose", ".", "--json"]
    with corpus.scratch_home():
        corpus.fill(corpus.sample(options.memories))
        print(f"Python {sys.version.split()[0]}, {options.memories:,} memories")
        with subprocess.Popen(
            [*command, *(f"--scope={s}" for s in SCOPES)], stdout=subprocess.PIPE
        ) as portal:
            try:
                started = json.loads(portal.stdout.readline())["data"]

                def connect() -> Client:
                    return local_client(started["url"], started["operator_token"])

                compare(connect(), queries * 3)
                failures = crowd(connect, options.clients, queries[: options.rounds])
            finally:
                portal.terminate()
    sys.exit(bool(failures))


if __name__ == "__main__":
    main()
