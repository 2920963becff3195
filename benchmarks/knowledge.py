"""Ingesting, re-ingesting and searching a library, and what its pointers cost the prompt hook."""

import argparse
import itertools
import statistics
import time
from collections.abc import Callable
from pathlib import Path

import corpus
import speed


def write_book(folder: Path, documents: int) -> None:
    """Notes of four sections, which link to each other."""
    sentences = corpus.sentences(seed=3)

    def title() -> str:
        return " ".join(next(sentences).split()[1:4])

    for number in range(documents):
        path = folder / f"part-{number % 40}" / f"note-{number}.md"
        path.parent.mkdir(parents=True, exist_ok=True)
        sections = (f"## {title()}\n\n{' '.join(itertools.islice(sentences, 4))}\n\n" for _ in range(4))
        links = " ".join(f"[[note-{number * step % documents}]]" for step in (3, 7, 11))
        path.write_text(f"---\ntags: [notes]\n---\n# {title()}\n\n{''.join(sections)}{links}\n", "utf-8")


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def prompt_ratio(project: Path, rounds: int) -> float:
    case = speed.cases(project)["prompt"]
    return statistics.median(
        speed.measure(*case())[0] / speed.measure(speed.BASELINE, "")[0] for _ in range(rounds)
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--documents", type=int, default=2_000)
    parser.add_argument("--folder", type=lambda name: Path(name).resolve(), help="use real documents")
    parser.add_argument("--memories", type=int, default=10_000)
    parser.add_argument("--rounds", type=int, default=45)
    options = parser.parse_args()
    with corpus.scratch_home() as project:
        folder = options.folder or project.parent / "notes"
        if not options.folder:
            write_book(folder, options.documents)
        corpus.fill(corpus.sample(options.memories))
        for row in corpus.rows("recall-memories.jsonl")[:10]:
            corpus.memoryguard("rule", "add", row["body"])
        without = prompt_ratio(project, options.rounds)
        first = seconds(lambda: corpus.memoryguard("knowledge", "add", str(folder)))
        again = [seconds(lambda: corpus.memoryguard("knowledge", "reingest")) for _ in range(5)]
        with corpus.agent() as context:
            (book,) = context.call("knowledge_list")["items"]
            searches = [
                seconds(lambda row=row: context.call("knowledge_search", query=row["prompt"]))
                for row in corpus.rows("recall-prompts.jsonl")
            ]
        print(f"{book['documents']:,} documents, {book['chunks']:,} chunks, {options.memories:,} memories")
        print(f"knowledge add                    {first:6.2f} s")
        print(f"knowledge reingest, unchanged    {statistics.median(again):6.2f} s   target 1")
        print(f"knowledge_search, median         {statistics.median(searches) * 1000:6.1f} ms")
        print(f"prompt hook without a library    {without:6.2f} x   target 1.8")
        print(f"prompt hook with it              {prompt_ratio(project, options.rounds):6.2f} x   target 1.8")


if __name__ == "__main__":
    main()
