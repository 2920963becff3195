import json
import random
import time
from concurrent.futures import ThreadPoolExecutor
from threading import Timer

import pytest

from support import Host, cli, run

WRITERS = 8


def sentence(rng):
    return " ".join("".join(rng.choices("bdfgklmnprtvz", k=7)) for _ in range(6))


@pytest.mark.slow
def test_eight_processes_write_without_a_refusal(user):
    def write(seed):
        rng = random.Random(seed)
        with Host("claude").server() as server:
            same = server.call("memory_write", body="Builds use Bazel.")
            return [same, *(server.call("memory_write", body=sentence(rng)) for _ in range(25))]

    with ThreadPoolExecutor(WRITERS) as pool:
        answers = list(pool.map(write, range(WRITERS)))
    assert all(answer["ok"] for each in answers for answer in each)
    assert len({each[0]["data"]["memory_id"] for each in answers}) == 1
    assert user.memory_status()["total_records"] == WRITERS * 25 + 1


def test_every_acknowledged_write_survives_a_kill(user):
    def write_until_killed(seed):
        rng, acknowledged = random.Random(seed), []
        server = Host("claude").server()
        killer = Timer(rng.uniform(0, 0.3), server.process.kill)
        try:
            while True:
                acknowledged.append(server.call("memory_write", body=sentence(rng))["data"]["memory_id"])
                if len(acknowledged) == 1:
                    killer.start()
                time.sleep(0.001)
        except (BrokenPipeError, json.JSONDecodeError):
            server.process.wait()
        return acknowledged

    with ThreadPoolExecutor(4) as pool:
        acknowledged = {
            memory_id for ids in pool.map(write_until_killed, range(WRITERS)) for memory_id in ids
        }
    assert acknowledged <= {record["memory_id"] for record in user.memory_list(limit=1000)["items"]}
    with user.context() as context:
        context.db.verify()


@pytest.mark.slow
def test_first_uses_at_once_make_one_store_and_one_project(project):
    with ThreadPoolExecutor(WRITERS) as pool:
        results = list(pool.map(lambda _: run("memory", "add", "Builds use Bazel."), range(WRITERS)))
    assert [result.returncode for result in results] == [0] * WRITERS
    assert [each["memories"] for each in cli("project", "list")] == [1]
