"""The benchmarks' `--semantic` option: a token table, built once and put into each throw-away home."""

import argparse
import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import corpus

from memoryguard_hooks.plugins.semantic import DEFAULT_MODEL, FOLDER, TABLE_FILE


def add_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--semantic", nargs="?", const=DEFAULT_MODEL, metavar="MODEL", help="measure semantic recall too"
    )


@contextmanager
def token_table(model: str | None) -> Iterator[Path | None]:
    """Enter this before any scratch home: a download needs the real environment's settings."""
    with tempfile.TemporaryDirectory(prefix="memoryguard-bench-") as home:
        if model:
            command = [*corpus.MEMORYGUARD, "semantic", "enable", model]
            subprocess.run(
                command, env=os.environ | {"MEMORYGUARD_HOME": home}, check=True, stdout=subprocess.DEVNULL
            )
        yield Path(home, FOLDER, TABLE_FILE) if model else None


def variants(table: Path | None) -> list[tuple[str, Path | None]]:
    return [("lexical", None), ("semantic", table)] if table else [("lexical", None)]


def install(table: Path | None) -> None:
    """Switch semantic recall on in the current scratch home, with vectors for all that it holds."""
    if not table:
        return
    from memoryguard_hooks.plugins.semantic.enabling import embed_all

    with corpus.agent() as context:
        folder = Path(context.home, FOLDER)
        folder.mkdir()
        shutil.copy(table, folder)
        embed_all(context)
