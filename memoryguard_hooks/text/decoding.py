"""The text of a file that the user saved."""

from io import BytesIO, TextIOWrapper

NOT_TEXT = "It is not UTF-8 text. Save it as UTF-8."


def decode(content: bytes) -> str:
    """Lines end in a line feed. Raises `UnicodeError`, also for a NUL: no text holds one."""
    if b"\0" in content:
        raise UnicodeError(NOT_TEXT)
    return TextIOWrapper(BytesIO(content), "utf-8-sig").read()


def without_surrogates(text: str) -> str:
    """Both halves of a pair become their character. One alone cannot be stored, and becomes U+FFFD."""
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
