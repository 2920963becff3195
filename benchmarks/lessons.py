"""How many lessons are noticed by their wording alone, and how many ordinary prompts.

The real prompts are other people's, so only their labels are kept here. `--chats` names a folder with a
clone of each repository in `heldout/lessons-labels.jsonl`, at OWNER/NAME.
"""

import argparse
import re
import subprocess
import time
import zlib
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import corpus

from memoryguard_hooks.plugins.lessons.noticing import own_sentences, remarks

LABELS = ("lesson", "arguable", "ordinary")
SPEAKER = r"(?m)^_\*\*(User|Assistant|Agent)[^\n]*\*\*_\s*$"


def git(clone: Path, *arguments: str) -> str:
    command = ["git", "-C", str(clone), "-c", "core.quotepath=off", *arguments]
    return subprocess.run(command, capture_output=True).stdout.decode(errors="replace").replace("\r\n", "\n")


def prompts_in(clone: Path) -> Iterator[str]:
    """From the latest version of each chat that SpecStory ever saved there."""
    log = git(clone, "log", "--all", "--raw", "--no-abbrev", "--no-renames", "--format=", "--", ".specstory")
    changes = [(path, change.split()[3]) for change, path in (line.split("\t") for line in log.splitlines())]
    for blob in {path: blob for path, blob in reversed(changes) if blob.strip("0")}.values():
        parts = re.split(SPEAKER, git(clone, "cat-file", "blob", blob))
        for speaker, text in zip(parts[1::2], parts[2::2], strict=True):
            if speaker == "User":
                yield re.sub(r"(\s*\n---)+\s*$", "", text.strip()).strip()


def labelled(chats: Path | None) -> dict[str, dict[str, list[str]]]:
    sets: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for row in corpus.rows("lessons.jsonl"):
        sets["clean sample, tuned to"]["lesson" if row["learn"] else "ordinary"].append(row["prompt"])
    for row in corpus.rows("heldout/lessons-labels.jsonl") if chats else []:
        found = {f"{zlib.crc32(each.encode()):08x}": each for each in prompts_in(chats / row["repository"])}
        for label in LABELS:
            if missing := set(row[label].split()) - found.keys():
                print(f"{row['repository']} lacks {len(missing)} of its {label} prompts.")
            present = [found[each] for each in row[label].split() if each in found]
            sets[f"{row['set']}, {row['language']}"][label] += present
    return sets


def share(prompts: list[str]) -> str:
    count = sum(any(each.sure for each in remarks(own_sentences(prompt))) for prompt in prompts)
    return f"{count}/{len(prompts)} {count / len(prompts):6.1%}" if prompts else ""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--chats", type=Path)
    sets = labelled(parser.parse_args().chats)
    print(f"{'':24}" + "".join(f"{label:>18}" for label in LABELS))
    start = time.process_time()
    for name, prompts in sorted(sets.items()):
        print(f"{name:24}" + "".join(f"{share(prompts[label]):>18}" for label in LABELS))
    count = sum(len(each) for prompts in sets.values() for each in prompts.values())
    print(f"{(time.process_time() - start) * 1000 / count:.2f} ms a prompt")


if __name__ == "__main__":
    main()
