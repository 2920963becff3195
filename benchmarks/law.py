"""Statutes in a folder of e-Gov's XML: is every sentence kept and every provision citable, and how fast?"""

import argparse
import os
import statistics
import time
from collections import Counter
from xml.etree import ElementTree

import corpus

from memoryguard_hooks.memory.context import Context
from memoryguard_hooks.plugins.law import citing, finding, store

QUERIES = ("個人情報の第三者提供", "時効", "届出", "損害賠償", "許可の取消し", "秘密保持義務", "罰則")
CITED_EVERY = 10


def lost_sentences(path: str, texts: list[str]) -> list[bool]:
    """By another parser: each sentence's opening text must be there, in the file's order."""
    whole, at, lost = "".join("".join(texts).split()), 0, []
    for sentence in ElementTree.parse(path).iterfind(".//LawBody//Sentence"):
        text = "".join((sentence.text or "").split())
        found = whole.find(text, at)
        lost.append(found < 0)
        at = at if found < 0 else found + len(text)
    return lost


def check(context: Context, laws: list[dict[str, str]]) -> Counter[str]:
    counts: Counter[str] = Counter()
    with store.opened(context) as db:
        for law in laws:
            rows = db.run("SELECT * FROM provisions WHERE law_id = ? ORDER BY number", (law["law_id"],))
            lost = lost_sentences(law["path"], [row["text"] for row in rows])
            counts.update({"provisions": len(rows), "sentences": len(lost), "sentences lost": sum(lost)})
            for row in rows[::CITED_EVERY]:
                found = finding.cited(db, law["law_id"], citing.parse(row["article"]))
                counts.update(
                    {"cited": 1, "not found so": int(not found or row["text"] not in found["text"])}
                )
    return counts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=os.path.abspath)
    folder = parser.parse_args().folder
    with corpus.scratch_home(), corpus.operator() as context:
        began = time.process_time()
        added = context.call("law_add", path=folder)
        seconds, laws = time.process_time() - began, added["items"]
        size = sum(os.path.getsize(law["path"]) for law in laws) / 1e6
        print(f"Added {len(laws)} laws ({size:.0f} MB) in {seconds:.0f} s; skipped {len(added['skipped'])}")
        print("; ".join(f"{name} {count:,}" for name, count in check(context, laws).items()))
        times = []
        for query in QUERIES * 3:
            began = time.process_time()
            context.call("law_search", query=query)
            times.append(time.process_time() - began)
        print(f"A search: {statistics.median(times) * 1000:.0f} ms, at most {max(times) * 1000:.0f}")


if __name__ == "__main__":
    main()
