"""Taking back what Windows PowerShell does to a UTF-8 file that it pipes: it reads it as ANSI."""

import contextlib
import json
import re

LOST = "\ufffd"
# In a double-byte code page, a character's last byte can make an unknown pair with the next, and so a `?`.
_CUT = rb"(?:[\xc2-\xdf]|[\xe0-\xef][\x80-\xbf]?|[\xf0-\xf4][\x80-\xbf]{0,2})\?"
_AT_A_STRINGS_END = LOST + r'(?=[}\]]*,\s*"\w+":|\s*[}\]][}\]\s]*$)'


def restored(payload: str, code_page: str) -> str:
    """The JSON that was misread as `payload`, with `LOST` for what is gone. Sound text stays as it is."""
    try:
        original = payload.replace("・", "?").encode(code_page)  # That is the Japanese code page's `?`.
    except UnicodeError:
        return payload
    marked, cuts = re.subn(_CUT, LOST.encode(), original)
    text = marked.decode(errors="replace")
    # Some real words, such as 目录 in GBK, are also UTF-8, but hardly ever for letters of three bytes.
    lowest = "\u0800" if len(original) > len(payload) else "\x80"
    found = sum(each >= lowest for each in text) - text.count(LOST)
    if found <= 2 * (text.count(LOST) - cuts) and _is_json(payload):
        return payload
    return re.sub(_AT_A_STRINGS_END, f'{LOST}"', text)


def _is_json(text: str) -> bool:
    with contextlib.suppress(ValueError):
        return json.loads(text) is not None
    return False
