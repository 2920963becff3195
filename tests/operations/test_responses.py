import json

import pytest

from memoryguard_hooks.operations import responses
from support import cli

BODY = "納期は金曜日。" * 1500


@pytest.fixture
def paged(user, claude):
    """A server, a memory too large to send, and the reference that came instead."""
    memory_id = user.write(BODY)["memory_id"]
    with claude.server() as server:
        reference = server.call("memory_read", memory_id=memory_id)["data"]
        assert "body" not in reference
        yield server, memory_id, reference["response_ref"]


def test_pages_end_on_characters_and_join_up_whole(paged):
    server, _, reference = paged
    text, offset = "", 0
    while offset is not None:
        page = server.call("response_read", response_ref=reference, offset=offset, limit=4000)["data"]
        assert len(page["fragment"].encode()) <= 4000
        text, offset = text + page["fragment"], page["next_offset"]
    assert json.loads(text)["body"] == BODY


def test_fields_are_picked_by_name_or_pointer(paged):
    server, _, reference = paged
    page = server.call("response_read", response_ref=reference, fields=["status", "/provenance/0/door"])
    assert json.loads(page["data"]["fragment"]) == {"status": "active", "/provenance/0/door": "cli"}
    assert server.call("response_read", response_ref=reference, fields=["/x"])["code"] == "invalid_argument"
    inside = server.call("response_read", response_ref=reference, fields=["body"], offset=10)
    assert inside["code"] == "invalid_argument"


def test_a_page_is_refused_once_the_result_or_the_rights_change(paged, user):
    server, memory_id, reference = paged
    user.memory_update(memory_id=memory_id, priority=1)
    assert server.call("response_read", response_ref=reference)["code"] == "response_ref_result_changed"
    cli("groups", "bind", "claude", "--personal")
    assert server.call("response_read", response_ref=reference)["code"] == "response_ref_access_denied"


def test_references_are_few_and_belong_to_one_process(paged, claude):
    server, memory_id, reference = paged
    with claude.server() as other:
        assert other.call("response_read", response_ref=reference)["code"] == "response_ref_expired"
    for _ in range(responses.MAX_REFERENCES):
        server.call("invoke", operation="memory_read", arguments={"memory_id": memory_id})
    assert server.call("response_read", response_ref=reference)["code"] == "response_ref_expired"


def test_references_expire(agent, monkeypatch):
    from memoryguard_hooks import MemoryGuardError

    monkeypatch.setattr(responses, "LIFETIME_SECONDS", -1)
    with agent.context() as context:
        reference = responses.bounded(context, context.app.catalog, "memory_list", {}, [BODY])
    with pytest.raises(MemoryGuardError, match="expired"):
        agent.response_read(response_ref=reference["response_ref"])


@pytest.mark.slow
def test_writes_are_never_paged_and_a_vast_read_asks_for_less(paged, user):
    server, memory_id, _ = paged
    assert server.call("memory_update", memory_id=memory_id, priority=1)["data"]["body"] == BODY
    for number in range(12):
        user.write(chr(0x4E00 + number) * 16_000)
    delivery = server.call("memory_list")["data"]["delivery"]
    assert delivery == {"status": "unavailable", "action": "narrow_query"}
