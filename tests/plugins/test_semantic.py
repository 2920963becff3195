"""These run a real ONNX model, made here: it gives the words of each topic nearly the same vector."""

import json
import os
import random
import shutil
import sqlite3
import struct
import subprocess
import sys
from contextlib import closing

import pytest

from memoryguard_hooks.plugins import semantic
from memoryguard_hooks.plugins.semantic import signs
from memoryguard_hooks.plugins.semantic.enabling import switch_on
from memoryguard_hooks.plugins.semantic.tokens import TokenTable
from memoryguard_hooks.system.errors import recent_errors
from support import Actor, cli, data, files_holding, refused, repository, token

TOPICS = [["car", "automobile"], ["doctor", "physician"], ["invoice", "bill", "請求"], ["photo", "picture"]]
DIMENSIONS = 256
CAR, DOCTOR = "The car is parked outside.", "A doctor signs each note."


def message(*fields):
    """Protocol buffers, as far as an ONNX file needs them."""

    def varint(number):
        return bytes([number & 127 | 128]) + varint(number >> 7) if number > 127 else bytes([number])

    return b"".join(
        varint(tag << 3) + varint(value)
        if isinstance(value, int)
        else varint(tag << 3 | 2) + varint(len(value)) + value
        for tag, value in fields
    )


def make_model(folder, kind="WordPiece"):
    rng = random.Random(0)
    words, values = [], []
    for topic in [["[CLS]"], ["[SEP]"], *([f"filler{'x' * n}"] for n in range(600)), *TOPICS]:
        centre = [rng.gauss(0, 1) for _ in range(DIMENSIONS)]
        for word in topic:
            words.append(word)
            values += [value + rng.gauss(0, 0.2) for value in centre]
    vocabulary = {word: number for number, word in enumerate(words)}
    if kind == "Unigram":
        vocabulary = [[piece, -1.0] for piece in ["<s>", "</s>", *(f"▁{word}" for word in words[2:])]]
    packed = struct.pack(f"<{len(values)}f", *values)
    rows = message((1, len(words)), (1, DIMENSIONS), (2, 1), (8, b"rows"), (9, packed))
    gather = message((1, b"rows"), (1, b"input_ids"), (2, b"out"), (4, b"Gather"))
    ids, out = (
        message((1, name), (2, message((1, message((1, element))))))
        for name, element in [(b"input_ids", 7), (b"out", 1)]
    )
    graph = message((1, gather), (2, b"tiny"), (5, rows), (11, ids), (12, out))
    folder.mkdir()
    (folder / "model.onnx").write_bytes(message((1, 8), (7, graph), (8, message((2, 17)))))
    (folder / "tokenizer.json").write_text(json.dumps({"model": {"type": kind, "vocab": vocabulary}}))
    return folder


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return make_model(tmp_path_factory.mktemp("models") / "tiny")


@pytest.fixture
def enabled(user, model):
    with user.context() as context:
        switch_on(context, str(model))


def found(actor, text):
    return [record["body"] for record in actor.memory_search(query=text)]


def stored(column):
    with closing(sqlite3.connect(data() / "semantic" / "memory_index.vectors.db")) as db:
        return [row[0] for row in db.execute(f"SELECT {column} FROM vectors")]


def logged():
    return " ".join(entry["error"] for entry in recent_errors(str(data()), 600))


@pytest.mark.parametrize("kind", ["WordPiece", "Unigram"])
def test_enable_and_disable(agent, tmp_path, scratch_home, kind):
    agent.write(CAR)
    agent.write(DOCTOR)
    Actor("claude", cwd=repository(scratch_home / "other")).write("Another car.")
    assert found(agent, "automobile") == []
    assert cli("semantic", "enable", make_model(tmp_path / "model", kind))["memories"] == 3
    assert found(agent, "Automobiles") == [CAR]
    assert not (scratch_home / ".cache").exists(), "telemetry leaves its device id there"
    assert cli("semantic", "disable") == cli("semantic", "disable") == {"enabled": False}
    assert found(agent, "automobile") == []
    assert logged() == ""


def test_a_script_that_the_model_barely_knows_is_ignored(enabled):
    with closing(TokenTable(str(data() / "semantic" / "tokens.db"))) as table:
        assert any(table.vector("invoice"))
        assert not any(table.vector("請求"))


def test_meaning_alone_never_breaks_a_silence(enabled, agent, claude):
    agent.write(DOCTOR)
    assert found(agent, "a physician") == [DOCTOR]
    assert claude.prompt("a physician").context == ""


def test_hooks_recall_by_meaning_in_plain_python(enabled, agent, claude, project):
    agent.write(CAR)
    agent.write(DOCTOR)
    agent.write("Keep each invoice.")
    assert claude.prompt("take a picture").context == ""
    payload = {
        "hook_event_name": "UserPromptSubmit",
        "session_id": "s2",
        "cwd": str(project),
        "prompt": "the invoice of a physician",
    }
    hook = [
        sys.executable,
        "-X",
        "importtime",
        "-c",
        "from memoryguard_hooks.hook.process import main; main()",
    ]
    result = subprocess.run(
        [*hook, data(), "claude", "prompt"], input=json.dumps(payload), capture_output=True, text=True
    )
    assert DOCTOR in result.stdout
    assert CAR not in result.stdout
    loaded = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert "memoryguard_hooks.plugins.semantic.vectors" in loaded
    assert not loaded & {"numpy", "tokenizers", "onnxruntime", "huggingface_hub", "click", "rich", "filelock"}


def test_vectors_follow_edits_undo_and_a_restored_backup(enabled, user, tmp_path):
    memory_id = user.write(CAR)["memory_id"]
    assert found(user, "automobile") == [CAR]
    shutil.copy(data() / "memory.db", tmp_path / "backup.db")
    edit = user.memory_update(memory_id=memory_id, body=DOCTOR)
    assert (found(user, "automobile"), found(user, "physician")) == ([], [DOCTOR])
    user.decision_undo(decision_id=edit["decision_id"])
    assert (found(user, "automobile"), found(user, "physician")) == ([CAR], [])
    user.memory_update(memory_id=memory_id, body=DOCTOR)
    user.write("Keep each invoice.")
    assert found(user, "bill") == ["Keep each invoice."]
    shutil.copy(tmp_path / "backup.db", data() / "memory.db")
    user.write("Crop each photo.")
    answers = [found(user, word) for word in ("automobile", "physician", "bill", "picture")]
    assert answers == [[CAR], [], [], ["Crop each photo."]]


def test_the_library_is_searched_by_meaning_apart_from_memories(enabled, user, project):
    (project / "a.md").write_text(CAR)
    user.write(DOCTOR)
    book_id = user.knowledge_add(path=".")["book_id"]
    vectors = data() / "semantic" / "chunk_index.vectors.db"
    (hit,) = user.knowledge_search(query="automobile")
    assert (hit["text"], user.knowledge_search(query="physician")) == (CAR, [])
    assert (found(user, "automobile"), found(user, "physician")) == ([], [DOCTOR])
    assert hit["chunk_id"].encode() in vectors.read_bytes()
    user.knowledge_remove(book_id=book_id)
    user.knowledge_purge_deleted()
    assert (files_holding(hit["chunk_id"]), logged()) == ([], "")


def test_catching_up_is_bounded_and_gets_there(enabled, agent, monkeypatch):
    monkeypatch.setitem(semantic._CATCH_UP, "mcp", 200)
    for body in [CAR, DOCTOR, "Keep each invoice.", "Crop each photo."]:
        agent.write(body)
    assert (found(agent, "automobile"), len(stored("number"))) == ([], 2)
    assert (found(agent, "automobile"), len(stored("number"))) == ([CAR], 4)


@pytest.mark.parametrize("disabled", [[], ["semantic"]])
def test_nothing_is_kept_of_quarantined_or_purged_text(enabled, user, disabled):
    car, doctor = user.write(CAR)["memory_id"], user.write(DOCTOR)["memory_id"]
    assert user.write(f"The invoice token is {token()}")["mutation_kind"] == "quarantined"
    assert found(user, "bill") == []
    assert stored("owner") == [car, doctor]
    traces = [car.encode(), stored("vector")[0], stored("signs")[0]]
    user.memory_delete(memory_id=car)
    user.setting_set(name="plugins.disabled", value=disabled)
    Actor().memory_purge(memory_id=car)
    files = b"".join(path.read_bytes() for path in (data() / "semantic").iterdir())
    assert not any(trace in files for trace in traces)
    assert found(user, "physician") == [DOCTOR]


@pytest.mark.parametrize(
    "damage", [os.remove, lambda path: os.truncate(path, 0), lambda path: os.truncate(path, 5000)]
)
def test_a_broken_table_leaves_recall_by_words(enabled, user, damage):
    written = user.write(CAR)
    damage(data() / "semantic" / "tokens.db")
    assert (found(user, "car"), found(user, "automobile")) == ([CAR], [])
    assert "memoryguard semantic enable" in logged()
    user.memory_purge(memory_id=written["memory_id"])


def test_broken_vectors_are_made_again(enabled, agent):
    agent.write(CAR)
    (data() / "semantic" / "memory_index.vectors.db").write_bytes(b"not a database" * 100)
    assert found(agent, "car") == [CAR]
    assert "vectors.db" in logged()
    assert found(agent, "automobile") == [CAR]


def test_a_failed_enable_says_why_and_keeps_the_table_in_use(enabled, agent, tmp_path, monkeypatch):
    agent.write(CAR)
    assert (
        "not WordPiece or Unigram"
        in refused("semantic", "enable", make_model(tmp_path / "bpe", "BPE"))["error"]
    )
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    assert refused("semantic", "enable", "no/such-model")["code"] == "model_unavailable"
    assert found(agent, "automobile") == [CAR]


def test_a_missing_extra_is_named(user):
    code = "import sys; sys.modules['numpy'] = None; from memoryguard_hooks.__main__ import main; main()"
    result = subprocess.run(
        [sys.executable, "-c", code, "semantic", "enable"], capture_output=True, text=True
    )
    assert result.returncode == 1
    assert 'pip install ".[semantic]"' in result.stderr


@pytest.mark.parametrize("dimensions", [20, 384, 768])
def test_the_sign_scan_agrees_with_a_plain_loop(dimensions):
    rng = random.Random(dimensions)
    query, *vectors = ([rng.randint(-127, 127) for _ in range(dimensions)] for _ in range(100))
    vectors += [query, [-value for value in query]]
    strongest = sorted(range(dimensions), key=lambda at: -abs(query[at]))[: min(255, dimensions * 2 // 3)]
    distances = [sum((query[at] > 0) != (vector[at] > 0) for at in strongest) for vector in vectors]
    nearest = signs.nearest(query, b"".join(map(signs.of, vectors)), 200)
    assert nearest == sorted(range(len(vectors)), key=distances.__getitem__)


@pytest.mark.parametrize(
    ("model", "asked"),
    [
        ("Xenova/all-MiniLM-L6-v2", "751bff37182d3f1213fa05d7196b954e230abad9"),
        ("Xenova/all-MiniLM-L6-v2@main", "main"),
        ("other/model", None),
    ],
)
def test_the_default_model_is_pinned_and_both_files_are_of_one_commit(monkeypatch, model, asked):
    from memoryguard_hooks.plugins.semantic import building

    revisions = []

    def download(name, file, revision):
        revisions.append(revision)
        return f"/cache/snapshots/abc/{file}"

    monkeypatch.setattr(building.huggingface_hub, "hf_hub_download", download)
    building.fetch(model)
    assert revisions == [asked, "abc"]
