"""Words in every script, first letters, and indexes that an earlier release filled."""

import re
import sqlite3
import time
from contextlib import closing

import pytest
from recall_support import found, offered, sample, store
from transcript_support import asked, transcript

from memoryguard_hooks.memory.query import parse_query
from memoryguard_hooks.storage import reindexing, text_index
from memoryguard_hooks.storage.database import Database
from memoryguard_hooks.text import letters, terms
from memoryguard_hooks.transfer import plain_notes
from support import data, said

HINDI = [
    "डेटाबेस का बैकअप हर रात दो बजे लिया जाता है।",
    "भुगतान सेवा की कुंजी हर महीने बदली जाती है।",
    "मुझे कोड की समीक्षा सुबह पसंद है।",
]
ARABIC = "تُحفَظ النُّسَخ الاحتياطية يوميًا"
THAI = "ฐานข้อมูลสำรองทุกคืนตอนตีสอง"


def test_a_prompt_recalls_by_whole_words(agent):
    bengali = "দলের সভা প্রতি সোমবার হয় না"
    store(agent, [*HINDI, THAI, bengali, "ทีมของเราใช้การทดสอบอัตโนมัติ"])
    for off_topic in ("मुझे बिल्ली की कहानी सुनाओ", "เล่านิทานเรื่องแมวของฉันให้ฟังหน่อย", "বিড়ালের গল্প বলো না"):
        assert offered(agent, off_topic) == []
    assert offered(agent, "बैकअप कब होता है?") == HINDI[:1]
    assert offered(agent, "สำรองฐานข้อมูลเมื่อไหร่") == [THAI]


def test_a_word_is_found_with_or_without_its_marks(agent):
    pairs = [
        ("النسخ", ARABIC),
        ("مدرسه", "الـعنوان: مدرسة"),
        ("שלום", "שָׁלוֹם עֲלֵיכֶם"),
        ("lodz", "The office is in Łódź."),
        ("Tromsø", "Tromso has the servers."),
        ("da nang", "Đà Nẵng"),
        ("istanbul", "İSTANBUL"),
        ("strasse", "Die Straße"),
        ("ΟΔΟΣ", "η οδός"),
        ("Datenbank", "Die Daten\u00adbank"),
        ("میخواهم", "مي\u200cخواهم"),
        ("फाइल", "फ़ाइल यहाँ"),
        ("8443", "المنفذ ٨٤٤٣"),
        ("utilisateur", "Appelez créerUtilisateur."),
        ("தரவுத்தளம்", "புதிய தரவுத்தளம்"),
        ("काम", "काम पूरा"),
        ("कम", "कम मेमोरी"),
        ("ข้อมูล", THAI),
        ("ไก่", "ข้าวมันไก่อร่อย"),
    ]
    store(agent, [body for _, body in pairs])
    assert [(text, *found(agent, text)) for text, _ in pairs] == pairs


def test_a_write_is_judged_by_whole_words(agent):
    # Rice and news differ in a tone mark, and Meena and Monu in their vowel signs.
    apart = ["ห้องเก็บข้าวอยู่ชั้นบน", "ห้องเก็บข่าวอยู่ชั้นบน", "मीना की सीमा 5 है।", "मोनू की सीमा 7 है।"]
    assert [agent.write(body)["status"] for body in apart] == ["active"] * 4
    assert agent.bodies() == sorted(apart)
    assert agent.write("मीना की सीमा 9 है।")["status"] == "conflicted"


def test_a_note_is_named_in_whole_words():
    assert (
        plain_notes.file_name({"body": "बैकअप का समय", "memory_id": "m_abcdef00"}) == "बैकअप-का-समय-abcdef.md"
    )


def test_a_hit_is_placed_in_the_text_as_written():
    text = f"{ARABIC} ﬁn Straße Łódź"
    assert text[letters.find(text, ["absent", "lodz"]) :] == "Łódź"
    assert letters.find(text, ["absent"]) == -1


def test_the_user_finds_a_word_from_its_first_letters(user, agent):
    bodies = ["The database is replicated.", "Data is kept.", "Dates use one format.", HINDI[0]]
    store(agent, bodies)
    assert [each["body"] for each in user.memory_list(query="datab")["items"]] == bodies[:1]
    assert found(user, "data") == [bodies[1], bodies[0]]
    assert (found(user, "for"), found(user, "डेटा")) == ([bodies[2]], [HINDI[0]])
    assert found(agent, "datab") == offered(agent, "datab") == []


def test_every_beginning_finds_its_word_whatever_its_stem(tmp_path):
    words = {word for body in sample()[:60] for word in terms.terms(body) if word.isalpha()}
    words = sorted(
        words | {"deployment", "using", "buyer", "buying", "dying", "ties", "eyes", "added", "ads"}
    )
    with closing(Database(str(tmp_path / "t.db"), [text_index.schema("notes")])) as db, db.transaction():
        text_index.add(db, "notes", list(enumerate(words, 1)))
        view = text_index.View(db, "notes", lambda label: True)
        for start in {word[:end] for word in words for end in range(2, len(word) + 1)}:
            weights = parse_query(start, beginnings=True).weights
            hits = {words[number - 1] for number in view.match(weights).scores}
            assert hits >= {word for word in words if word.startswith(start)}, start


def as_released(file, *indexes):
    """Give indexes terms that end at each mark, as those of 0.1.0 did."""
    with closing(sqlite3.connect(data() / file)) as db, db:
        for index in indexes:
            db.execute(f"DELETE FROM {index}_shelves WHERE shelf = 0")
            for number, held in db.execute(f"SELECT rowid, terms FROM {index}").fetchall():
                pieces = " ".join(re.findall(r"\w+", held))
                db.execute(f"UPDATE {index} SET terms = ? WHERE rowid = ?", (pieces, number))


def unchecked(file, index):
    with closing(Database(str(data() / file), None)) as db:
        return text_index.unchecked(db, index)


@pytest.fixture
def released(user, agent, project):
    (project / "docs").mkdir()
    (project / "docs" / "a.md").write_text(f"# बैकअप\n\n{HINDI[0]}\n", encoding="utf-8")
    user.knowledge_add(path=str(project / "docs"))
    transcript("s", asked(HINDI[0]))
    user.history_import()
    store(agent, [HINDI[0], "The staging port is 6543.", *(f"नोट संख्या {n}" for n in range(300))])
    assert not unchecked("memory.db", "memory_index")
    as_released("memory.db", "memory_index"), as_released("history.db", "turn_index")
    as_released("knowledge.db", "chunk_index", "heading_index")


def test_a_hook_takes_one_step_and_a_detached_process_rebuilds_every_index(released, claude, user):
    assert "6543" in claude.prompt("which port does staging use?").context
    deadline = time.monotonic() + 120
    while unchecked("memory.db", "memory_index") or unchecked("history.db", "turn_index"):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    assert HINDI[0] in claude.prompt("बैकअप कब होता है?").context
    assert user.storage_audit()["healthy"]


def test_an_agents_search_does_a_bounded_share_and_waits_for_no_writer(released, agent, monkeypatch):
    started = []
    monkeypatch.setattr("memoryguard_hooks.system.detach.detach", lambda *words: started.append(words))
    monkeypatch.setattr(reindexing, "_ENTRIES", 10)
    with closing(Database(str(data() / "memory.db"), None)) as other, other.transaction():
        assert offered(agent, "staging port") == ["The staging port is 6543."]
    assert unchecked("memory.db", "memory_index") == 302
    for _ in range(2):
        assert offered(agent, "staging port") == ["The staging port is 6543."]
    assert 200 < unchecked("memory.db", "memory_index") < 302 and started


def test_the_first_write_meets_its_opposite_under_the_old_terms(agent, monkeypatch):
    monkeypatch.setattr("memoryguard_hooks.system.detach.detach", lambda *words: None)
    monkeypatch.setattr("memoryguard_hooks.memory.indexes._PATIENT_SECONDS", 120)
    monkeypatch.setattr(reindexing, "_ENTRIES", 1)
    store(agent, ["डेटाबेस का पोर्ट 5432 है।", *(f"Note {n}." for n in range(9))])
    as_released("memory.db", "memory_index")
    assert agent.write("डेटाबेस का पोर्ट 6543 है।")["status"] == "conflicted"


@pytest.mark.parametrize("upgraded", [False, True])
def test_an_upgrade_or_the_first_search_rebuilds_an_index(released, user, upgraded, monkeypatch):
    monkeypatch.setattr("memoryguard_hooks.memory.indexes._PATIENT_SECONDS", 120)
    if upgraded:
        user.storage_upgrade()
        assert not unchecked("knowledge.db", "heading_index") and not unchecked("history.db", "turn_index")
    assert found(user, "बैकअप") == HINDI[:1]
    assert [hit["text"] for hit in user.knowledge_search(query="डेटाबेस")] == HINDI[:1]
    assert [hit["excerpt"] for hit in user.history_search(query="डेटाबेस")["items"]] == HINDI[:1]


def test_an_upgrade_names_an_index_that_it_could_not_rebuild(user, monkeypatch):
    def read_only(path, patience):
        db = Database(path, None, create=False)
        db.run("PRAGMA query_only = ON")
        return closing(db)

    user.write(HINDI[0])
    as_released("memory.db", "memory_index")
    assert "its text index" in said("upgrade", "--preview")
    with monkeypatch.context() as patch:
        patch.setattr("memoryguard_hooks.maintenance.files.as_it_is", read_only)
        errors = [file["error"] for file in user.storage_upgrade()["files"] if file["error"]]
    assert len(errors) == 1 and "The text index of memory.db is still" in errors[0]
    assert "its text index" in said("upgrade")
    assert "up to date" in said("upgrade")


def test_a_task_is_found_without_its_accents(agent):
    agent.journal_create(title="Move the Łódź office", text="Soon.")
    assert agent.journal_list(query="lodz")["total"] == 1
