"""Lists, objects, numbers and booleans that a client sends as JSON text."""

import json

import pytest

from support import fails

FACT = "The cache listens on port 6379."


def test_they_are_read_by_their_declared_type_over_mcp(user, claude):
    with claude.server() as server:
        saved = server.call("memory_write", body=FACT, keywords='["redis"]', priority="7")["data"]
        assert FACT in json.dumps(server.call("memory_search", query="redis", limit="3")["data"])
        arguments = json.dumps({"memory_id": saved["memory_id"], "priority": "9"})
        change = {"operation": "memory_update", "arguments": arguments, "idempotency_key": "k"}
        assert server.call("invoke", confirmed="false", **change)["code"] == "confirmation_required"
        assert server.call("invoke", confirmed="true", **change)["ok"]
    record = user.memory_read(memory_id=saved["memory_id"])
    assert (record["keywords"], record["priority"]) == (["redis"], 9)


def test_they_are_read_inside_lists_and_objects(user):
    first, second = (user.write(body)["memory_id"] for body in (FACT, "We indent with tabs."))
    edit = json.dumps({"memory_id": second, "priority": "4"})
    user.memory_update(memory_id=first, priority=1, related_updates=[edit])
    assert user.memory_read(memory_id=second)["priority"] == 4


@pytest.mark.parametrize("text", ['["redis", "cache"]', '{"port": 6379}', '"in quotes"', "6379"])
def test_a_string_stays_a_string(user, text):
    saved = user.write(text, keywords=json.dumps(["404"]))
    record = user.memory_read(memory_id=saved["memory_id"])
    assert (record["body"], record["keywords"]) == (text, ["404"])


@pytest.mark.parametrize("limit", ["three", "", "3.5", "0", "true", "[3]", "[" * 5000, "\ud800"])
def test_other_text_is_still_refused(user, limit):
    assert fails(user.memory_search, query="redis", limit=limit) == "invalid_argument"
