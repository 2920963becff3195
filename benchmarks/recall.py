"""Recall on labelled prompts, through the real operations, with plain BM25 beside it."""

import argparse
import json
import re
import sqlite3
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from itertools import pairwise
from pathlib import Path
from statistics import mean

import corpus
import models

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
def memoryguard(bodies: list[str], table: Path | None) -> Iterator[tuple[Finder, Finder]]:
    """Search and bootstrap over a new store. Both answer with positions in `bodies`."""

    def search(text: str, limit: int) -> list[int]:
        found = catalog.call(context, "memory_search", {"query": text, "limit": limit})
        return [positions[record["memory_id"]] for record in found]

    def bootstrap(text: str, limit: int) -> list[int]:
        packet = catalog.call(context, "context_bootstrap", {"task": text, "max_items": limit})
        return [positions[record["memory_id"]] for record in packet["relevant"]]

    with corpus.scratch_home():
        positions = {memory_id: at for at, memory_id in enumerate(corpus.fill(bodies))}
        models.install(table)
        with corpus.agent() as context:
            catalog = context.app.catalog
            yield search, bootstrap
            if context.plugins.failures:
                raise SystemExit(f"A plugin failed: {context.plugins.failures}")


def share_found(found: Sequence[int], wanted: set[int]) -> float:
    return len(wanted.intersection(found)) / len(wanted)


def report(prefix: str, table: Path | None) -> None:
    memories, prompts = (
        [json.loads(line) for line in Path(f"{prefix}-{part}.jsonl").read_bytes().splitlines()]
        for part in ("memories", "prompts")
    )
    bodies = [row["body"] for row in memories]
    positions = {row["id"]: at for at, row in enumerate(memories)}
    asked = [(row["prompt"], {positions[id_] for id_ in row["relevant"]}) for row in prompts]
    off_topic = [prompt for prompt, wanted in asked if not wanted]

    def recall(find: Finder) -> float:
        return mean(share_found(find(prompt, 5), wanted) for prompt, wanted in asked if wanted)

    print(f"{Path(prefix).name}: {len(bodies)} memories, {len(asked)} prompts, {len(off_topic)} off-topic")
    with plain_bm25(bodies) as find:
        print(f"  {'plain BM25':12}search recall@5 {recall(find):.3f}")
    for name, chosen in models.variants(table):
        with memoryguard(bodies, chosen) as (search, bootstrap):
            searched, offered = recall(search), recall(bootstrap)
            silent = sum(not bootstrap(prompt, 5) for prompt in off_topic)
        print(
            f"  {name:12}search recall@5 {searched:.3f}   bootstrap {offered:.3f} "
            f"({offered / (searched or 1):.0%} of search)   silent on {silent} of {len(off_topic)} off-topic"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "sets", nargs="*", metavar="PREFIX", help="of PREFIX-memories.jsonl and -prompts.jsonl"
    )
    models.add_option(parser)
    options = parser.parse_args()
    bundled = sorted(corpus.DATA.glob("recall*-memories.jsonl"))
    with models.token_table(options.semantic) as table:
        for prefix in options.sets or [str(path).removesuffix("-memories.jsonl") for path in bundled]:
            report(prefix, table)


if __name__ == "__main__":
    main()
