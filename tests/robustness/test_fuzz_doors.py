"""Damaged messages at each door get an answer or a plain refusal, and never cost what comes next."""

import json

import pytest
from robustness.fuzzing import MARKS, TEXTS, VALUES, damaged_text, damaged_value, seeded, unexpected_errors
from transcript_support import CLAUDE_SAMPLE, CODEX_SAMPLE, append, claude_path, codex_path, lines

from memoryguard_hooks import MemoryGuardError
from memoryguard_hooks.lifecycle.handlers import handle
from memoryguard_hooks.mcp.stdio import MAX_BATCH
from memoryguard_hooks.memory.checkouts import workspace
from memoryguard_hooks.memory.context import Caller, Context
from support import PAYLOADS


def replies_to(server, line):
    """All that the server says to a line, as a strict client would read it."""
    server.tell(line + b'\n{"id":"last","method":"ping"}')
    replies = iter(lambda: json.loads(server.process.stdout.readline(), parse_constant=pytest.fail), None)
    return list(iter(replies.__next__, {"jsonrpc": "2.0", "id": "last", "result": {}}))


def test_any_line_leaves_the_server_answering_in_json_rpc(claude):
    recorded = [
        json.loads(line) for path in PAYLOADS.glob("*/mcp-*.jsonl") for line in path.read_bytes().splitlines()
    ]
    recorded += [{"id": "roots", "result": {"roots": [{"uri": f"file:///{text}"}]}} for text in TEXTS]
    recorded += [{"id": 1, "method": "tools/call", "params": {"name": "memoryguard_memory_status"}}]
    with claude.server() as server:
        for rng in seeded(400):
            message = rng.choice([damaged_value(rng, rng.choice(recorded)), rng.choice(recorded)])
            line = json.dumps(message)
            line = rng.choice([line, line, f"[{line},{line}]", damaged_text(rng, line).replace("\n", "")])
            replies = replies_to(server, line.encode())
            assert len(replies) <= 1, line
            if line == json.dumps(message) and isinstance(message, dict) and "method" in message:
                assert replies or "id" not in message, line
            for reply in replies[0] if replies and isinstance(replies[0], list) else replies:
                assert reply["jsonrpc"] == "2.0" and len({"result", "error", "method"} & reply.keys()) == 1, (
                    line
                )
        for depth in range(900, 1100, 3):
            assert replies_to(server, b'{"method":"ping","id":%b}' % (b"[" * depth + b"]" * depth))[0][
                "error"
            ]
        assert str(MAX_BATCH) in replies_to(server, b"[%b1]" % (b"1," * MAX_BATCH))[0]["error"]["message"]
    assert not unexpected_errors()


def test_any_arguments_to_an_agents_operation_get_a_result_or_a_refusal(user, agent):
    memory_id = agent.write("The staging database is Postgres 16.")["memory_id"]

    def some(rng, field, name=""):
        if rng.random() < 0.1:
            return rng.choice(VALUES)
        if "enum" in field:
            return rng.choice(field["enum"])
        if "properties" in field:
            chosen = [
                key for key in field["properties"] if key in field.get("required", ()) or rng.random() < 0.3
            ]
            return {key: some(rng, field["properties"][key], key) for key in chosen}
        if field.get("type") == "array":
            return [some(rng, field.get("items", {}), name) for _ in range(rng.randrange(3))]
        query = "a" + "".join(rng.choices([*MARKS, "staging", " OR ", " NOT ", "NEAR("], k=6))
        texts = [memory_id] if name.startswith("memory_id") else [query, rng.choice(TEXTS)]
        samples = {"string": texts, "integer": [0, 1, 5, 300, -1, 2**63], "boolean": [True, False]}
        return rng.choice(samples.get(field.get("type"), VALUES))

    with agent.context() as context:
        catalog = context.app.catalog
        schemas = {name: each.schema for name, each in catalog.operations.items() if not each.operator}
        schemas = {name: schema for name, schema in schemas.items() if schema.get("properties")}
        crashes = {}
        for rng in seeded(12):
            for name, schema in schemas.items():
                arguments = some(rng, schema)
                try:
                    json.dumps(catalog.call(context, name, arguments), allow_nan=False)
                except MemoryGuardError:
                    continue
                except Exception as error:  # noqa: BLE001 - all are reported together
                    crashes[name, repr(error)[:80]] = ascii(arguments)[:200]
    assert not crashes, "\n".join(map(str, crashes.items()))
    assert user.storage_audit()["healthy"]


@pytest.mark.parametrize("name", ["claude", "codex", "cursor", "trae"])
def test_a_damaged_payload_is_handled_or_called_unreadable(user, name):
    recorded = [json.loads(path.read_bytes()) for path in sorted(PAYLOADS.glob("*/*.json"))]
    user.binding_create(agent_instance_id=name)
    app = user.context().app
    provider, handled = app.plugins.provider(name), 0
    for rng in seeded(150):
        payload = damaged_value(rng, rng.choice(recorded))
        kind = rng.choice(["session", "subagent", "prompt", "guard", "guard", "call", "after", "stop"])
        try:
            event = isinstance(payload, dict) and provider.decode(kind, payload)
        except ValueError:
            continue
        if event:
            caller = Caller(name, kind, name, event.session, event.subagent, event.tool_use_id)
            with Context(app, caller, workspace(event.launch_folder, event.cwd), probe=True) as context:
                assert json.dumps(provider.encode(kind, handle(context, provider, event))), payload
            handled += 1
    assert handled
    assert not unexpected_errors()


@pytest.mark.parametrize(("sample", "path_of"), [(CLAUDE_SAMPLE, claude_path), (CODEX_SAMPLE, codex_path)])
def test_a_damaged_transcript_row_costs_no_other_file_and_stops_no_import(user, sample, path_of):
    rows = [json.loads(line) for line in sample.read_bytes().splitlines()]
    for number, rng in enumerate(seeded(40)):
        values = lines(*(damaged_value(rng, row) if rng.random() < 0.5 else row for row in rows))
        # Other ids, or all but the first would be passed over as copies.
        text = values.decode().replace('id": "', f'id": "{number}')
        append(path_of(f"s{number}"), f"{damaged_text(rng, text)}\n".encode())
    damaged = user.history_import()["problems"]
    for problem in damaged + user.usage_import()["problems"]:
        assert problem["error"].startswith("Lines left out")
    append(path_of("sound"), sample.read_bytes())
    later = user.history_import()
    assert later["read"] == 1 and later["added"]
    # Each import names the damaged files again.
    assert {each["path"] for each in later["problems"]} == {each["path"] for each in damaged}
    assert user.storage_audit()["healthy"]
    assert not unexpected_errors()
