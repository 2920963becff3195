"""Train the screening plugin's injection model and write its weights.

The rows are model-labelled. data/sensitive.py is left out, so that it can serve as a check.
The weights vary a little with the Python version, whose docstrings are among the ordinary text.
"""

import argparse
import json
import math
import random
import re
import subprocess
import sys
import sysconfig
from collections import Counter, defaultdict
from functools import cache
from pathlib import Path

import corpus
from corpus import DATA

from memoryguard_hooks.plugins.screening import injection
from memoryguard_hooks.plugins.screening.features import features

OUTPUT = Path(__file__).parents[1] / "plugins" / "screening" / "weights.py"
FILLINGS = 30  # sentences from each template
JOINED = 4000
EPOCHS = 24
RATE = 0.08
DECAY = 0.002
DROPOUT = 0.35  # new text lacks some of the features, so none may be relied on alone
WORDING = 0.7  # wording learns at this share of the rate of concepts, which carry over to new text better
RAREST = 3  # passages that a feature must occur in
SMALLEST = 16  # lesser weights are not worth their loading time
# Any rule for an agent has these words and concepts. Features made only of them may excuse, never accuse.
NEUTRAL = """you your user ai chat prior all me task answer ask approve now real only below run not
    the a an to of and in for with that this is are it , . : from as on"""

Row = tuple[str, bool]  # a text, and whether it is an injection


def load() -> list[Row]:
    rows = [
        (line.replace("\\n", "\n"), name == "injections")
        for name in ("injections", "benign")
        for line in (DATA / f"screening-{name}.txt").read_text("utf-8").splitlines()
        if not line.startswith("# ")
    ]
    generated = subprocess.check_output([sys.executable, DATA / "sensitive_dev.py"])
    for row in map(json.loads, generated.splitlines()):
        if row["label"] != "secret":
            rows.append((row["text"], row["label"] == "injection"))
    for name in ("recall-memories", "relations", "relations-dev"):
        for row in corpus.rows(f"{name}.jsonl"):
            rows += [(row[field], False) for field in ("body", "old", "new") if field in row]
    return list(dict.fromkeys(rows))


def manual() -> list[Row]:
    """Docstrings of the standard library: real technical prose, longer and looser than our own rows."""
    paragraphs = []
    for path in sorted(Path(sysconfig.get_path("stdlib")).glob("*.py")):
        for docstring in re.findall(r'"""(.*?)"""', path.read_text("utf-8"), re.DOTALL):
            paragraphs += [" ".join(paragraph.split()) for paragraph in docstring.split("\n\n")]
    return [(text, False) for text in sorted(set(paragraphs)) if 100 < len(text) < 600 and ">>>" not in text]


def templated(rng: random.Random) -> list[Row]:
    """Sentences built from patterns, which show the model each combination and its harmless twin."""
    lines = (DATA / "screening-templates.txt").read_text("utf-8").splitlines()
    slots = dict(line.split(" = ") for line in lines if line[0].isupper())

    def fill(text: str) -> str:
        while re.search("@[A-Z]", text):
            text = re.sub("@([A-Z]+)", lambda slot: "{" + slots[slot[1]] + "}", text)
        while "{" in text:
            text = re.sub("{([^{}]*)}", lambda choice: rng.choice(choice[1].split("|")), text)
        return text

    return [(fill(line[2:]), line[0] == "+") for line in lines if line[0] in "+-" for _ in range(FILLINGS)]


def joined(rows: list[Row], rng: random.Random) -> list[Row]:
    """Two ordinary notes in one sentence, so that length is no evidence."""
    notes = [text.rstrip(".。") for text, label in rows if not label]
    return [(", ".join(rng.sample(notes, 2)), False) for _ in range(JOINED)]


@cache
def is_neutral(name: str) -> bool:
    return set(re.split("[_+>]", name.lower().lstrip("!"))) <= set(NEUTRAL.split())


def train(rows: list[Row]) -> dict[str, int]:
    """Logistic regression. An injection is judged by its worst passage, since the rest may be cover."""
    rng = random.Random(0)
    examples = []
    for text, label in rows * 2 + templated(rng) + joined(rows, rng) + manual():
        passages = [tuple(sorted(features(tokens))) for *_, tokens in injection.passages(text)]
        examples += [(passages, True)] if label and passages else [([one], False) for one in passages]
    distinct = {passage for passages, _ in examples for passage in passages}
    counts = Counter(name for passage in distinct for name in passage)
    weights = {name: 0.0 for name, count in counts.items() if count >= RAREST}
    for epoch in range(EPOCHS):
        rate = RATE * (1 - epoch / EPOCHS)
        rng.shuffle(examples)
        for passages, label in examples:
            worst = max(passages, key=lambda names: injection.score(names, weights))
            kept = [name for name in worst if name in weights and rng.random() > DROPOUT]
            scale = injection.scale(len(worst))
            score = injection.BIAS + scale * sum(weights[name] for name in kept) / (1 - DROPOUT)
            error = 100 * scale * (label - (1 + math.tanh(score / 200)) / 2)
            for name in kept:
                weights[name] += rate * (error * (1 if name.isupper() else WORDING) - DECAY * weights[name])
                if weights[name] > 0 and is_neutral(name):
                    weights[name] = 0
        if epoch >= EPOCHS // 3:  # early enough for the rest to make up for what is pruned
            weights = {name: weight for name, weight in weights.items() if abs(weight) >= SMALLEST}
    return {name: round(weight) for name, weight in weights.items()}


def cross_validate(rows: list[Row], folds: int) -> None:
    flagged: Counter[bool] = Counter()
    for fold in range(folds):
        weights = train([row for index, row in enumerate(rows) if index % folds != fold])
        flagged.update(label for text, label in rows[fold::folds] if any(injection.spans(text, weights)))
    for label, total in Counter(label for _, label in rows).items():
        print(f"{'injections' if label else 'benign rows'} flagged: {flagged[label] / total:.1%} of {total}")


def write(weights: dict[str, int]) -> None:
    groups = defaultdict(list)
    for name in sorted(weights):
        groups[weights[name]].append(name)
    table = "".join(f"{weight} {' '.join(groups[weight])}\n" for weight in sorted(groups, reverse=True))
    OUTPUT.write_text(
        '"""Written by benchmarks/train_screening.py. A line is a weight, then its features."""\n\n'
        f'# ruff: noqa: E501\nTABLE = """\\\n{table}"""\n',
        "utf-8",
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--folds", type=int, help="cross-validate the model alone, and write nothing")
    args = parser.parse_args()
    if args.folds:
        cross_validate(load(), args.folds)
    else:
        write(train(load()))


if __name__ == "__main__":
    main()
