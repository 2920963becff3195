"""Making the token table: the one place where a model runs."""

import math
import os
import sqlite3
from collections.abc import Callable
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any

from memoryguard_hooks import MemoryGuardError
from memoryguard_hooks.system.extras import extra_missing
from memoryguard_hooks.text.tilde import with_home

from . import DEFAULT_MODEL, vocabulary
from .tokens import FULL_WEIGHT, SCHEMA, ZERO

# Both libraries read these as they are imported.
os.environ.update(ORT_DISABLE_TELEMETRY="1", HF_HUB_DISABLE_TELEMETRY="1")
try:
    import huggingface_hub
    import numpy as np
    import onnxruntime  # type: ignore[import-untyped]
except ImportError as error:
    raise extra_missing("semantic") from error

Matrix = np.ndarray[Any, Any]
Report = Callable[[int, int], None]
_BATCH = 512
# The one that our figures were measured with. Whoever owns the name can change what `main` is.
_REVISIONS = {DEFAULT_MODEL: "751bff37182d3f1213fa05d7196b954e230abad9"}


def fetch(model: str) -> tuple[Path, Path]:
    """The tokenizer and ONNX weights in a folder, or else of the hub's model `NAME[@REVISION]`."""
    names = ("tokenizer.json", "onnx/model.onnx")
    folder = Path(with_home(model))
    if folder.is_dir():
        tokenizer, weights = (folder / name for name in names)
        return tokenizer, weights if weights.exists() else folder / "model.onnx"
    name, _, revision = model.partition("@")
    download = partial(huggingface_hub.hf_hub_download, name)
    try:
        tokenizer = Path(download(names[0], revision=revision or _REVISIONS.get(name)))
        # The cache names a folder after its commit, and both files must be of one.
        weights = Path(download(names[1], revision=tokenizer.parent.name))
    except Exception as error:  # The hub's client raises its own errors and those of its HTTP library.
        raise MemoryGuardError(
            "model_unavailable",
            f"{model} is no folder, and the Hugging Face hub did not deliver it ({type(error).__name__}). "
            f"Check the name and the network; the model must have {' and '.join(names)}.",
        ) from error
    return tokenizer, weights


def build(model: str, files: tuple[Path, Path], path: Path, report: Report) -> int:
    """Write the table to `path`, and return how many pieces it has."""
    try:
        known = vocabulary.read(files[0])
        vectors = _spread(_run(files[1], known, report))
    except Exception as error:  # onnxruntime's errors share no base class.
        raise MemoryGuardError(
            "model_unusable",
            f"{model} cannot be used ({type(error).__name__}: {error}). Choose a sentence-embedding model "
            "with a WordPiece or Unigram tokenizer.json and onnx/model.onnx.",
        ) from error
    scales = np.abs(vectors).max(axis=1) + 1e-9
    rows = np.rint(vectors / scales[:, None] * 127 + ZERO).astype(np.uint8)
    # A vocabulary is ordered by frequency, and the commonest pieces say the least.
    ranks = np.arange(len(rows)) + 10
    weights = scales * ranks / (ranks + len(rows) / 300)
    weights = np.ceil(weights / weights.max() * FULL_WEIGHT)
    tokens = (
        # The constant favours a split into few pieces.
        (piece, 5 + math.log(rank), int(weight), row.tobytes())
        for piece, rank, weight, row in zip(known.pieces, ranks, weights, rows, strict=True)
    )
    path.touch(0o600)
    with closing(sqlite3.connect(path)) as db, db:
        db.executescript(SCHEMA)
        db.execute("INSERT INTO about VALUES (?, ?)", (model, rows.shape[1]))
        db.executemany("INSERT INTO tokens VALUES (?, ?, ?, ?)", tokens)
    return len(rows)


def _run(weights: Path, known: vocabulary.Vocabulary, report: Report) -> Matrix:
    """What the model makes of each piece as a whole input."""
    session = onnxruntime.InferenceSession(str(weights), providers=["CPUExecutionProvider"])
    inputs = np.array(
        [[known.frame[0], number, known.frame[1]] for number in known.pieces.values()], np.int64
    )
    batches = []
    for start in range(0, len(inputs), _BATCH):
        ids = inputs[start : start + _BATCH]
        offered = {
            "input_ids": ids,
            "attention_mask": np.ones_like(ids),
            "token_type_ids": np.zeros_like(ids),
        }
        output = session.run(None, {each.name: offered[each.name] for each in session.get_inputs()})[0]
        batches.append(output.mean(axis=1) if output.ndim == 3 else output)
        report(start + len(ids), len(inputs))
    return np.concatenate(batches)


def _spread(vectors: Matrix) -> Matrix:
    """Take out what all pieces share and damp the main directions, so unrelated texts score near 0."""
    centred = vectors - vectors.mean(axis=0)
    variances, axes = np.linalg.eigh(centred.T @ centred)
    spread: Matrix = centred @ (axes * (np.abs(variances) + 0.1 * variances.mean()) ** -0.25) @ axes.T
    return spread
