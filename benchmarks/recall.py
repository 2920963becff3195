"""Recall on labelled prompts, through the real operations, with plain BM25 beside it."""

import argparse
import random
import re
import sqlite3
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from itertools import pairwise
from pathlib import Path
from statistics import mean

import corpus
import models

from memoryguard_hooks.storage import tables

Finder = Callable[[str, int], list[int]]


@contextmanager
def plain_bm25(bodies: Sequence[str]) -> Iterator[Finder]:
    """FTS5's own ranking of stemmed words and pairs of CJK characters, any of which may match."""

    def words(text: str) -> list[str]:
        runs = re.findall(r"[a-z0-9]+|[\u3040-\u9fff]+", text.lower())
        return [w for run in runs for w in ([run] if run.isascii() else map("".join, pairwise(run)))]

    def find(text: str, limit: int) -> list[int]:
        match = " OR ".join(f'"{word}"' for word in words(text)) or '""'
        return [row[0] for row in db.execute("SELECT rowid FROM t(?) ORDER BY rank LIMIT ?", (match, limit))]

    with closing(sqlite3.connect(":memory:")) as db:
        db.execute("CREATE VIRTUAL TABLE t USING fts5 (body, tokenize = 'porter unicode61')")
        db.executemany(
            "INSERT INTO t (rowid, body) VALUES (?, ?)", enumerate(" ".join(words(b)) for b in bodies)
        )
        yield find


@contextmanager
def memoryguard(
    bodies: list[str], table: Path | None, keywords: Mapping[int, list[str]]
) -> Iterator[tuple[Finder, Finder]]:
    """Search and bootstrap over a new store. Their answers and `keywords` go by position in `bodies`."""

    def search(text: str, limit: int) -> list[int]:
        found = catalog.call(context, "memory_search", {"query": text, "limit": limit})
        return [positions[record["memory_id"]] for record in found]

    def bootstrap(text: str, limit: int) -> list[int]:
        packet = catalog.call(context, "context_bootstrap", {"task": text, "max_items": limit})
        return [positions[record["memory_id"]] for record in packet["relevant"]]

    with corpus.scratch_home():
        ids = corpus.fill(bodies)
        positions = {memory_id: at for at, memory_id in enumerate(ids)}
        with corpus.agent() as context, context.db.transaction():
            for at, words in keywords.items():
                record = tables.load(context.db, "memories", ids[at])
                tables.save(context.db, "memories", record | {"keywords": words})
        models.install(table)
        with corpus.agent() as context:
            catalog = context.app.catalog
            yield search, bootstrap
            if context.plugins.failures:
                raise SystemExit(f"A plugin failed: {context.plugins.failures}")


def share_found(found: Sequence[int], wanted: set[int]) -> float:
    return len(wanted.intersection(found)) / len(wanted)


def keyword_variants(prefix: str, positions: Mapping[str, int]) -> dict[str, dict[int, list[str]]]:
    """A store with keywords on no memory and, if the set has any, on every other one and on all."""
    if not (path := Path(f"{prefix}-keywords.jsonl")).exists():
        return {"none": {}}
    given = {positions[row["id"]]: row["keywords"] for row in corpus.read(path) if row["id"] in positions}
    return {"none": {}, "half": {at: words for at, words in given.items() if at % 2}, "all": given}


def report(prefix: str, table: Path | None, size: int | None) -> None:
    memories, prompts = corpus.read(f"{prefix}-memories.jsonl"), corpus.read(f"{prefix}-prompts.jsonl")
    if size and size < len(memories):
        memories = random.Random(0).sample(memories, size)
    bodies = [row["body"] for row in memories]
    positions = {row["id"]: at for at, row in enumerate(memories)}
    asked = [
        (row["prompt"], wanted)
        for row in prompts
        if (wanted := {positions[id_] for id_ in row["relevant"] if id_ in positions})
    ]
    off_topic = [row["prompt"] for row in prompts if not row["relevant"]]
    common = [row["prompt"] for row in corpus.rows("recall-off-topic.jsonl")]

    def recall(find: Finder) -> float:
        return mean([share_found(find(prompt, 5), wanted) for prompt, wanted in asked] or [0])

    def silence(find: Finder, prompts: list[str]) -> str:
        return f"{sum(not find(prompt, 5) for prompt in prompts)} of {len(prompts)}"

    print(f"{Path(prefix).name}: {len(bodies)} memories, {len(asked)} prompts on topic")
    with plain_bm25(bodies) as find:
        print(f"  {'plain BM25':26}search recall@5 {recall(find):.3f}")
    for name, chosen in models.variants(table):
        for share, keywords in keyword_variants(prefix, positions).items():
            with memoryguard(bodies, chosen, keywords) as (search, bootstrap):
                print(
                    f"  {f'{name}, keywords: {share}':26}search recall@5 {recall(search):.3f}   "
                    f"bootstrap {recall(bootstrap):.3f}   silent on {silence(bootstrap, off_topic)} own "
                    f"and {silence(bootstrap, common)} common off-topic prompts"
                )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "sets",
        nargs="*",
        metavar="PREFIX",
        help="of PREFIX-memories.jsonl, -prompts.jsonl and any -keywords.jsonl",
    )
    parser.add_argument("--memories", type=int, metavar="N", help="store only so many of each set's memories")
    models.add_option(parser)
    options = parser.parse_args()
    bundled = sorted(corpus.DATA.glob("recall*-memories.jsonl"))
    with models.token_table(options.semantic) as table:
        for prefix in options.sets or [str(path).removesuffix("-memories.jsonl") for path in bundled]:
            report(prefix, table, options.memories)


if __name__ == "__main__":
    main()
