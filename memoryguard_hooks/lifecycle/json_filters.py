"""What a jq filter plainly throws away of a JSON file."""

import json
import re
from collections.abc import Iterator

_STEP = r"""\.(\w+)|\."([^"]*)"|\.?\["([^"]*)"\]|\.?\[(\d+)\]"""
_PATH = rf"(?=\.)(?:{_STEP})+"
_LONGEST = 2_000  # A longer one is not plain.


def discarded(script: str, path: str) -> Iterator[str]:
    """As JSON, each value of the file that `script` deletes, or assigns to without reading it."""
    if len(script) > _LONGEST:
        return
    deleted = [
        each.strip() for listed in re.findall(r"\bdel\(([^()]*)\)", script) for each in listed.split(",")
    ]
    assigned = [found["path"] for found in re.finditer(rf"(?:^|[|(])\s*(?P<path>{_PATH})\s*=(?!=)", script)]
    lost = [each for each in deleted if re.fullmatch(_PATH, each)]
    lost += [each for each in assigned if script.count(each) == 1]
    for each in lost:
        try:
            with open(path, "rb") as file:
                value = json.load(file)
            for *names, index in re.findall(_STEP, each):
                value = value[int(index) if index else "".join(names)]
        except (OSError, ValueError, LookupError, TypeError):
            continue
        yield json.dumps(value)
