"""Mandatory rules reach every context whole."""

import json
import random

import pytest
from real_hosts.rig import filling_the_context

from memoryguard_hooks.system.errors import MemoryGuardError
from support import Actor, cli

RULE = "Run the migration check before each commit.\nReport its output, even when it passes."
KANJI = "設計検証品質記録配布監視変更履歴文書環境構成性能障害復旧通知契約請求在庫注文顧客商品価格配送"


def japanese(seed, words):
    """A text that is like no other, so that none is merged or held as a conflict."""
    choose = random.Random(seed).choices
    return "、".join("".join(choose(KANJI, k=4)) for _ in range(words)) + "を確認する。"


@pytest.fixture
def full_pack(rig):
    operator, rules = Actor(), []
    # Short rules take up the room that the long ones leave.
    for words in (60, 2):
        with pytest.raises(MemoryGuardError) as refusal:
            for _ in range(100):
                rule = japanese(len(rules), words)
                operator.rule(rule)
                rules.append(rule)
        assert refusal.value.code == "mandatory_budget_exceeded"
    # By default Codex cuts a hook's text at 10,000 bytes.
    assert len("".join(rules).encode()) > 10_000
    return rules


def missing(texts, request):
    return [text for text in texts if text not in request]


def test_a_rule_reaches_the_main_context_and_a_subagent_once(host):
    cli("rule", "add", RULE)
    run = host.run("Look around.", *host.delegate())
    assert run.sent()[0].count(RULE) == 1
    assert run.sent("subagent")[0].count(RULE) == 1


def test_a_rule_comes_again_after_compaction(host):
    cli("rule", "add", RULE)
    status = host.call("memory_status")
    run = host.run("Look around.", status, status, filling_the_context(status))
    assert [role for role, _ in run.requests if role != "side"][-2:] == ["compaction", "main"]
    assert run.sent()[-1].count(RULE) == 1


def test_a_full_japanese_pack_reaches_the_main_context_and_a_subagent(host, full_pack):
    run = host.run("Look around.", *host.delegate())
    assert missing(full_pack, run.sent()[0]) == []
    assert missing(full_pack, run.sent("subagent")[0]) == []


def test_a_full_japanese_pack_goes_with_a_prompt_and_its_notes(host, full_pack):
    subject = "ステージングのデータベース"
    notes = [f"{subject}では{japanese(f'note {n}', 130)}" for n in range(3)]
    for note in notes:
        Actor().write(note)
    # A context that never got the rules is given them at its next prompt, in the same output as the notes.
    config = json.loads(host.hooks_file.read_bytes())
    del config["hooks"]["SessionStart"]
    host.hooks_file.write_text(json.dumps(config))
    (request,) = host.run(f"{subject}について教えて").sent()
    assert missing([*full_pack, *notes], request) == []
