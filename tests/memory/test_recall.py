import json
import random
import sqlite3
from contextlib import closing

import pytest
from recall_support import SAMPLE, found, offered, sample, store

from memoryguard_hooks.memory import query, recall
from memoryguard_hooks.storage import text_index
from memoryguard_hooks.storage.database import Database
from memoryguard_hooks.text import terms
from support import Actor, data, files_holding, repository

STAGING = "The staging database listens on port 6543."
PNPM = "We use pnpm, not npm."
STAGING_JA = "ステージングのデータベースはポート6543で待ち受けている。"
PNPM_JA = "パッケージ管理はnpmではなくpnpmを使う。"
STAGING_ZH = "预发环境的数据库监听6543端口。"
PNPM_ZH = "我们用pnpm，不用npm。"


def test_technical_and_foreign_words_find_their_own_record_first(agent):
    expected = {
        "C++": "The engine is C++17.",
        "C#": "The editor is C#.",
        "C": "The driver is C.",
        "--no-verify": "Never push with --no-verify.",
        "verify signatures": "Verify signatures; no exceptions.",
        "src/a.py": "Parsing lives in src/a.py.",
        "src/b.py": "Printing lives in src/b.py.",
        "key:value": "Tags are key:value.",
        "user id": "Call getUserById once.",
        "get_user_by_id": "Call getUserById once.",
        "部署": "周五不要部署服务。",
        "猫": "吉祥物是一只橘猫。",
        "認証": "二要素認証が必須です。",
        "배포": "금요일에는 배포하지 않는다.",
        "cafe": "Le CAFÉ est fermé.",
        "résumé": "Upload a resume.",
        "ＡＰＩ": "The API is versioned.",
        "retrying": "Workers retried twice.",
        "roll back": "A rollback takes a minute.",
        "k8s": "It runs on Kubernetes.",
        "the who": "The Who are on the playlist.",
    }
    store(agent, dict.fromkeys([*expected.values(), "A value has a key."]))
    assert {text: found(agent, text)[0] for text in expected} == expected
    assert found(agent, "C++") == ["The engine is C++17."]
    assert found(agent, "C") == ["The driver is C."]
    assert found(agent, '"') == found(agent, "'") == []


def test_keywords_and_paths_are_searched_and_edits_are_followed(agent):
    written = agent.write("Money is integer pence.", keywords=["currency"], paths=["billing/tax.py"])
    assert found(agent, "currency") == found(agent, "tax.py") == ["Money is integer pence."]
    agent.memory_update(memory_id=written["memory_id"], body="Money is integer cents.")
    assert (found(agent, "pence"), found(agent, "cents")) == ([], ["Money is integer cents."])


def test_no_text_is_query_syntax_and_any_text_finds_itself(tmp_path):
    rng = random.Random(1)
    pieces = [*"\"'*^:()+-#_./{},\\ \n\0%", "AND", "OR", "NOT", "NEAR(", "terms:", "a", "C++", "0", "\ud800"]
    pieces += ["é", "\u0301", "ß", "İ", "猫", "の", "ー", "・", "한", "ไทย", "हिं", "½", "ﷺ", "😀", "\u0345"]
    with closing(Database(str(tmp_path / "t.db"), [text_index.schema("notes")])) as db, db.transaction():
        for _ in range(1500):
            text = "".join(rng.choices(pieces, k=rng.randrange(1, 12))) + chr(rng.randrange(0x30000))
            text_index.put(db, "notes", 1, text)
            view = text_index.View(db, "notes", lambda label: True)
            assert bool(view.match(query.parse_query(text).weights).scores) == bool(terms.terms(text)), text


@pytest.mark.parametrize(
    "crowd",
    [
        {"project_ref": "p_other"},
        {"share_group_id": "other"},
        {"status": "superseded"},
        {"status": "deleted"},
        {
            "agent_instance_id": "codex",
            "audience": [
                {"target_type": "agent", "target_id": "codex", "project_ref": None, "effect": "include"}
            ],
        },
    ],
    ids=["project", "group", "superseded", "deleted", "audience"],
)
def test_better_matches_out_of_view_take_no_places(agent, crowd):
    store(agent, [STAGING])
    store(agent, ["Staging port."] * 700, **crowd)
    assert found(agent, "staging port") == [STAGING]
    assert agent.write(STAGING.lower())["mutation_kind"] == "deduplicated"
    if "audience" not in crowd:
        assert offered(agent, "Which port does staging use?") == [STAGING]


def test_search_takes_any_status_and_an_operator_sees_every_group(user, agent, scratch_home):
    store(agent, ["Staging port."] * 30)
    store(agent, [STAGING], status="superseded", share_group_id="other")
    assert found(user, "staging port", status="superseded") == [STAGING]
    assert found(agent, "staging port", status="superseded") == []
    assert found(Actor(cwd=repository(scratch_home / "other")), "staging port") == []


def test_common_terms_still_count_once_there_are_enough_matches(agent):
    store(agent, ["Alpha beta gamma."])
    store(agent, ["Alpha beta.", "Beta gamma.", "Gamma alpha."] * 300)
    assert found(agent, "alpha beta gamma", limit=1) == ["Alpha beta gamma."]


def test_priority_then_recency_break_ties(agent):
    store(agent, ["Cache red."], priority=5)
    store(agent, ["Cache green.", "Cache blue."])
    assert found(agent, "cache") == ["Cache red.", "Cache blue.", "Cache green."]


def test_a_short_correction_finds_its_record(agent):
    store(agent, [STAGING, STAGING_ZH, *sample()])
    with agent.context() as context:
        for text, body in [("Actually the port is 7654 now.", STAGING), ("端口改成7654了", STAGING_ZH)]:
            draft = {"body": text, "share_group_id": "shared", "project_ref": context.project}
            (closest,) = recall.neighbours(context, draft, [draft["body"]])
            assert body in [record["body"] for record in closest][:3]


@pytest.mark.parametrize("others", [0, 4])
@pytest.mark.parametrize(
    ("body", "prompts"),
    [
        (STAGING, ["Which port does staging use?", "connect to the staging db and list the tables"]),
        (PNPM, ["install the deps with npm"]),
        (STAGING_JA, ["ステージングのポートは何番？", "ステージングのDBに接続してテーブルを一覧して"]),
        (PNPM_JA, ["npmで依存関係をインストールして"]),
        (STAGING_ZH, ["预发环境用哪个端口？", "连接预发数据库并列出所有表"]),
        (PNPM_ZH, ["用npm安装依赖"]),
    ],
    ids=["staging", "pnpm", "staging-ja", "pnpm-ja", "staging-zh", "pnpm-zh"],
)
def test_a_tiny_store_speaks_only_when_asked_about_its_subject(agent, body, prompts, others):
    bystanders = [
        "Write tests first.",
        "Releases go out on Monday.",
        "The logo looks blurry.",
        "月曜日は休み。",
    ]
    store(agent, [body, *bystanders[:others]])
    for prompt in prompts:
        assert offered(agent, prompt) == [body]
    off_topic = ["thanks, looks good", "write a haiku about Monday", "", "ありがとう、いい感じです"]
    for prompt in [*off_topic, "月曜日の俳句を書いて", "谢谢，看起来不错", "写一首关于星期一的诗"]:
        assert offered(agent, prompt) == [], prompt


def test_one_shared_word_is_not_enough_for_a_prompt_about_something_else(agent):
    store(agent, [STAGING, *sample()])
    assert offered(agent, "Which port does staging use?")[0] == STAGING
    assert STAGING in found(agent, "which port wine goes with stilton cheese")
    assert offered(agent, "which port wine goes with stilton cheese") == []


def keyworded(actor, share):
    """The sample, with an agent's keywords on about so many of its memories."""
    rng, given = random.Random(4), SAMPLE.with_name("recall-keywords.jsonl").read_bytes().splitlines()
    for body, line in zip(sample(), given, strict=True):
        store(actor, [body], keywords=json.loads(line)["keywords"] if rng.random() < share else [])


@pytest.mark.parametrize("share", [0, 0.5, 1])
def test_a_keyword_speaks_for_a_prompt_in_the_stores_own_words_only(agent, share):
    keyworded(agent, share)
    store(agent, [PNPM], keywords=["workspace", "monorepo"])
    for prompt in ["workspace", "the workspace tests are failing since yesterday's merge"]:
        assert PNPM in offered(agent, prompt), prompt
    for prompt in ["decorate my workspace with ferns", "how much is a workspace in Berlin"]:
        assert offered(agent, prompt) == [], prompt


def test_two_rare_words_are_enough_among_any_strangers(agent):
    keyworded(agent, 1)
    store(agent, ["Zebrafish tanks are drained weekly."])
    assert offered(agent, "ask Ingrid whether Oslo aquarists rinse zebrafish tanks")


def test_misses_are_the_matches_that_were_not_offered(agent):
    keyworded(agent, 0.5)
    prompts = SAMPLE.with_name("recall-prompts.jsonl").read_bytes().splitlines()
    with agent.context() as context:
        for prompt in (json.loads(line)["prompt"] for line in prompts):
            given, missed = (find(context, prompt, 200, bool) for find in (recall.relevant, recall.misses))
            shares = [share for _, share in missed]
            assert shares == sorted(shares, reverse=True)
            assert all(0 < share < 1 for share in shares)
            if not query.parse_query(prompt).is_small_talk:
                both = [*given, *(record for record, _ in missed)]
                assert sorted(record["body"] for record in both) == sorted(
                    record["body"] for record in recall.search(context, prompt, 200, bool)
                )
        wine = "which port wine goes with stilton cheese"
        first, second = recall.misses(context, wine, 2, bool)
        assert recall.misses(context, wine, 1, lambda record: record != first[0]) == [second]
        assert recall.misses(context, "thanks, looks good", 5, bool) == []


@pytest.mark.parametrize("layout", ["{words}\n{log}", "{log}\n{words}", "{head}\n{words}\n{log}"])
def test_a_pasted_log_does_not_drown_the_request(agent, layout):
    rng = random.Random(2)
    lines = [
        f"12:00:{n % 60:02} INFO [pool-{n}] id={rng.randbytes(8).hex()} took {n}ms" for n in range(20_000)
    ]
    parts = {"log": "\n".join(lines), "head": "\n".join(lines[:100])}
    store(agent, [STAGING, *sample()])
    prompt = layout.format(words="why is the staging database refusing me?", **parts)
    assert len(query.parse_query(prompt).weights) <= query.MAX_TERMS
    assert offered(agent, prompt)[0] == STAGING
    assert offered(agent, layout.format(words="thanks, looks good", **parts)) == []


def test_a_bare_request_takes_its_subject_from_what_was_pasted(agent):
    store(agent, [STAGING, *sample()])
    frames = "".join(f'  File "/lib/step{n}.py", line {n}, in call{n}\n' for n in range(200))
    assert STAGING in offered(agent, f"fix this\n{frames}OperationalError: staging:6543 (database=main)")


def test_shelves_keep_count_through_any_changes(tmp_path, monkeypatch):
    monkeypatch.setattr(text_index, "SHELF_SIZE", 4)
    rng, labels = random.Random(3), {}
    with closing(Database(str(tmp_path / "t.db"), [text_index.schema("notes")])) as db, db.transaction():
        for _ in range(400):
            number, label = rng.randrange(40), rng.choice(["a", "b", None])
            labels[number] = label
            if label:
                text_index.put(db, "notes", number, "word", label)
            else:
                text_index.remove(db, "notes", number)
            view = text_index.View(db, "notes", "a".__eq__)
            wanted = {number for number, label in labels.items() if label == "a"}
            assert set(view.match({"word": 1}).scores) == wanted
            assert {number for shelf in view.shelves for number in view.entries(shelf)} == wanted
            assert view.size == len(wanted)


def test_no_term_outlives_a_purge(user):
    store(user, sample())
    user.memory_purge(memory_id=user.write("The codename is Zanzibar.")["memory_id"])
    assert files_holding("zanzibar") == []
    with closing(sqlite3.connect(data() / "memory.db")) as db:
        db.execute("CREATE VIRTUAL TABLE temp.words USING fts5vocab (main, memory_index, row)")
        assert db.execute("SELECT * FROM words WHERE term = 'zanzibar'").fetchall() == []
