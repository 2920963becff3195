"""Tells a password made of plain words from a remark about a password."""

from .text import compiled

# Closed classes, which a run of chosen words lacks and a sentence has.
GRAMMAR = """a an the this that these those it its my our your his her their in on at to of for from with by
    via as per under inside within and or but not no never always only also still now is are was be been
    being has have must should can will may if when what whatever where which who same too very so than all
    any each every both after before once here there up out off we you i they"""
# What people say of a password or a field, where the ending does not give it away.
REMARKS = """wrong correct right weak strong long short empty blank null none nil true false yes unset set
    reset sent kept held read hidden known unknown given chosen written forgotten shown taken lost gone bad
    good fine ok okay old new stale valid invalid incorrect random unique secret private public safe unsafe
    secure insecure simple complex easy hard plain plaintext cleartext text string str bytes int bool
    boolean any varchar char number numeric alphanumeric default different elsewhere below above separate
    absent present temporary mandatory necessary unnecessary obsolete static dynamic automatic local
    standard common case-sensitive write-only read-only one-time single-use bcrypt scrypt argon vault
    keychain keyring bitwarden lastpass keepass env stdin prompt ask input field value login auth manager
    policy legacy undefined secretstr enough next last first overdue due broken slow irrelevant important
    down ready done characters chars digits letters minimum maximum user"""
ENDING = r"(?:[^e]ed|ing|[ai]ble|ly|ive|less|al|ous|tion|ment|ent)$"

_GRAMMAR = frozenset(GRAMMAR.split())
_REMARKS = frozenset(REMARKS.split())


def is_chosen(phrase: str) -> bool:
    """Whether the words, found where a password would be, were picked and do not describe it."""
    whole = phrase.lower()
    words = compiled(r"[\ _.-]+").split(whole)
    if len(whole) < 4 or whole in _REMARKS or words[0] in _GRAMMAR:
        return False
    if len(words) >= 4:
        remarks = sum(word in _REMARKS for word in words)
        return _GRAMMAR.isdisjoint(words) and remarks <= len(words) // 4 and not _is_participle(words[0])
    if " " in whole:
        return len(words) == 3 and not any(map(_describes, words))
    # Two words with a hyphen are nearly always an adjective.
    return len(words) != 2 and not _describes(words[-1])


def is_remark(word: str) -> bool:
    return word.lower() in _GRAMMAR or word.lower() in _REMARKS


def _is_participle(word: str) -> bool:
    return word.endswith("ed") and len(word) > 4


def _describes(word: str) -> bool:
    return is_remark(word) or bool(compiled(ENDING).search(word))
