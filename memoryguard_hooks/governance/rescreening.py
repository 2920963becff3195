"""Masking secrets that got past an earlier release's screen, once, as decisions that can be undone."""

import json
import re
import time
from itertools import takewhile

from ..memory.context import OPERATOR, Caller, Context
from ..storage import tables
from ..storage.tables import Row
from ..system.errors import MemoryGuardError, log_error, tolerated
from . import quarantine
from .ledger import deciding
from .screen import secrets_in, without_secrets

_SECONDS = 3  # What one call spends on it. A larger store goes on at the next.
_STEP = 100
_NO_ROOM = "mandatory_budget_exceeded"


def rescreen(context: Context) -> None:
    db, deadline = context.db, time.monotonic() + _SECONDS
    # It is nobody's deed, and a lock does not hold it up.
    upgrade = Context(context.app, Caller(OPERATOR, "upgrade", operator=True), settings=context.settings)
    upgrade.db = db
    with db.impatient():
        while time.monotonic() < deadline:
            with db.transaction():
                step = [row[0] for row in db.run(f"SELECT memory_id FROM unscreened LIMIT {_STEP}")]
                for memory_id in takewhile(lambda _: time.monotonic() < deadline, step):
                    _mask_or_log(upgrade, memory_id)
                    db.run("DELETE FROM unscreened WHERE memory_id = ?", (memory_id,))
            if len(step) < _STEP:
                return


def _mask_or_log(upgrade: Context, memory_id: str) -> None:
    """Every turn and command waits for this, so a record that can never be masked must not fail it."""
    try:
        if record := tables.load(upgrade.db, "memories", memory_id):
            with tolerated(_NO_ROOM):
                _mask(upgrade, record)
                return
            _mask(upgrade, record, briefly=True)
    except (json.JSONDecodeError, MemoryGuardError) as error:
        if isinstance(error, MemoryGuardError) and error.code != _NO_ROOM:
            raise
        log_error(upgrade.home, f"screening {memory_id} again", error)


def _mask(upgrade: Context, record: Row, *, briefly: bool = False) -> None:
    """A mask can be longer than its secret, and a full pack of rules has room only for a brief one."""
    plugins, sources = upgrade.plugins, record["provenance"]
    texts = [record["body"], *record["keywords"], json.dumps(record["metadata"], ensure_ascii=False)]
    wordings = [source.get("wording", "") for source in sources]
    if not (found := secrets_in(plugins, "\n".join(texts + wordings))):  # Far quicker than the whole screen.
        return
    clean = quarantine.inspect(plugins, record)[0]
    if briefly:
        clean["body"] = re.sub(r"\[masked: [^]]+]", "***", clean["body"])
    clean["provenance"] = [
        source | {"wording": without_secrets(plugins, wording)} if wording else source
        for source, wording in zip(sources, wordings, strict=True)
    ]
    labels = ", ".join(dict.fromkeys(finding.label for finding in found))
    with deciding(upgrade, "memory_rescreen", unless_idle=True) as decision:
        decision.revise(record["memory_id"], **clean)
        reason = f"An earlier release stored what is now masked (found: {labels})."
        decision.explain("masked", reason, record["memory_id"])
