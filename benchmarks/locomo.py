"""Retrieval on LoCoMo (Maharana et al., ACL 2024; labelled by its authors), with each turn as a memory."""

import argparse
import json
import re
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from statistics import mean
from typing import Any

import models
from recall import Finder, memoryguard, plain_bm25, share_found

Turn = dict[str, Any]


def conversations(path: str) -> Iterator[tuple[list[Turn], list[tuple[str, set[int]]]]]:
    """Each conversation's turns, and its questions with the positions of their evidence."""
    with zipfile.ZipFile(path) as archive:
        for name in sorted(name for name in archive.namelist() if name.endswith(".json")):
            data = json.loads(archive.read(name))
            turns = [turn for key in data if re.fullmatch(r"session_\d+", key) for turn in data[key]]
            positions = {turn["dia_id"]: at for at, turn in enumerate(turns)}
            questions = []
            for row in data["qa"]:
                cited = re.findall(r"D\d+:\d+", " ".join(row["evidence"]))
                if evidence := {positions[id_] for id_ in cited if id_ in positions}:
                    questions.append((row["question"], evidence))
            yield turns, questions


def score(find: Finder, turns: list[Turn], questions: list[tuple[str, set[int]]]) -> list[tuple[float, bool]]:
    """For each question, recall@10 by turn and any-hit@5 by session. A session ranks as its best turn."""
    sessions = [turn["dia_id"].partition(":")[0] for turn in turns]
    scores = []
    for question, evidence in questions:
        found = find(question, 20)
        best_sessions = list(dict.fromkeys(sessions[at] for at in found))[:5]
        scores.append(
            (share_found(found[:10], evidence), any(sessions[at] in best_sessions for at in evidence))
        )
    return scores


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("archive", metavar="PATH_TO_ZIP", help="locomo10.zip, from snap-research/locomo")
    models.add_option(parser)
    options = parser.parse_args()
    results = defaultdict(list)
    with models.token_table(options.semantic) as table:
        for turns, questions in conversations(options.archive):
            bodies = [f"{turn['speaker']}: {turn['text']} {turn.get('blip_caption', '')}" for turn in turns]
            with plain_bm25(bodies) as find:
                results["plain BM25"] += score(find, turns, questions)
            for name, chosen in models.variants(table):
                with memoryguard(bodies, chosen, {}) as (search, _):
                    results[name] += score(search, turns, questions)
    print(f"{len(results['lexical']):,} questions with evidence, of all five categories")
    for name, scores in results.items():
        by_turn, by_session = map(mean, zip(*scores, strict=True))
        print(f"  {name:12}recall@10 by turn {by_turn:.3f}   any-hit@5 by session {by_session:.3f}")


if __name__ == "__main__":
    main()
