import random

import pytest

from memoryguard_hooks.memory import notes

OPENING = "Runbook for the warehouse."
FILLING = "".join(f"Step {number} is checked by the shift lead. " for number in range(80))
RETRIES = "The exporter retries nine times before it gives up."


@pytest.mark.parametrize(
    ("sentence", "prompt"),
    [
        (RETRIES, "why is the exporter still retrying at the last step?"),
        ("Kubernetes evicts it at night.", "what does k8s do to it"),
        ("Call flushLedgerCache afterwards.", "flush the ledger"),
        ("证书每年三月更新。", "证书什么时候更新"),
    ],
    ids=["stem", "synonym", "identifier", "chinese"],
)
def test_a_long_note_comes_with_the_sentence_that_matched(agent, claude, sentence, prompt):
    agent.write(f"{OPENING} {FILLING}{sentence} {FILLING}")
    (record,) = agent.context_bootstrap(task=prompt)["relevant"]
    assert record["body"].startswith(OPENING)
    assert sentence in record["body"]
    assert record["body"] in claude.prompt(prompt).context


def test_a_note_found_by_a_keyword_comes_with_its_start(agent):
    agent.write(f"{OPENING} {FILLING}", keywords=["forklift"])
    (record,) = agent.context_bootstrap(task="forklift")["relevant"]
    assert f"{OPENING} {FILLING}".startswith(record["body"].removesuffix(notes.MORE))


def test_an_excerpt_written_back_is_an_echo_unless_it_was_changed(agent, claude):
    written = agent.write(f"{OPENING}\n{FILLING}\n# Export\n```sh\n{RETRIES}\n{FILLING}\n```")
    given = claude.prompt("does the exporter retry?").context
    assert RETRIES in given
    echo = agent.write(given)
    assert (echo["mutation_kind"], echo["memory_id"]) == ("deduplicated", written["memory_id"])
    assert agent.write(given.replace("nine", "four"))["mutation_kind"] != "deduplicated"


def test_any_excerpt_is_bounded_and_holds_the_match():
    rng = random.Random(5)
    pieces = [
        "word ",
        "Done. ",
        "\n",
        "\n\n",
        "終わり。",
        "v1.2 ",
        "x" * 900 + " ",
        "many words " * 90,
        " " * 300,
    ]
    for _ in range(200):
        before, after = ("".join(rng.choices(pieces, k=rng.randrange(20))) for _ in range(2))
        sentence = f"It is {'very ' * rng.randrange(140)}like a zebra."
        body = f"{before}\n{sentence} {after}"
        shown = notes.excerpt(body, "zebras")
        assert sentence in shown
        assert len(shown) <= notes.EXCERPT_CHARACTERS
        assert shown in notes.excerpts(body)
