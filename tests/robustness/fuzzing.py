"""Seeded damage to text and to JSON. PYTEST_FUZZ=100 makes every fuzz test run 100 times as long."""

import os
import random

from memoryguard_hooks.system.errors import recent_errors
from support import data

MARKS = [
    *"\"'`\\{}[](),:;=#*&|<>!?%-.~/$ \t\n\r\0",
    "\r\n",
    "//",
    "/*",
    "*/",
    "---",
    '"""',
    "\u2028",
    "猫",
    "\x85",
]
# What `isdigit`, `lower`, `int`, `split` and `format` take otherwise than one would think, and open syntax.
ODDITIES = [
    *"²①٣İßﬁ\u0301\u00a0\u3000\u200b\x0b\x1c’“—😀@^+",
    *(
        "9" * 30,
        "9" * 5000,
        "{0}",
        "%s",
        "\\1",
        "\\U",
        "\\x",
        "$(",
        "${",
        "$'",
        "<<",
        "[z-a]",
        "**",
        "..",
        "--",
        "''",
    ),
]
TEXTS = ["", " ", "a", "\0", "\ud800", "猫", "..", "~", "~nobody-here/a", "%", '"', "a" * 5000, "NEAR(", "-1"]
VALUES = [*TEXTS, None, True, 0, -1, 1.5, 2**63, 10**30, float("nan"), [], {}, [[]], [None], ["a"], {"a": {}}]


def seeded(rounds):
    """A generator of its own for each round, so that a failure can be repeated alone."""
    return map(random.Random, range(rounds * int(os.environ.get("PYTEST_FUZZ", "1"))))


def unexpected_errors():
    logged = recent_errors(str(data()), 86_400)
    return {(each["error"], each["frames"][-1]) for each in logged if each["error"].isidentifier()}


def damaged_text(rng, text):
    for _ in range(rng.randint(1, 3)):
        at, elsewhere = rng.randint(0, len(text)), rng.randint(0, len(text))
        new = rng.choice(["", rng.choice(MARKS), rng.choice(MARKS), text[elsewhere : elsewhere + 20]])
        text = text[:at] + new + text[at + rng.choice([0, 0, 1, 5]) :]
    return text


def damaged_words(rng, samples):
    """One sample, with words dropped, swapped for another's or made odd, and perhaps cut short."""
    words = rng.choice(samples).split(" ")
    for _ in range(rng.randint(1, 3)):
        at, odd = rng.randrange(len(words)), rng.choice(ODDITIES + MARKS)
        cut, other = rng.randint(0, len(words[at])), rng.choice(rng.choice(samples).split(" "))
        words[at] = rng.choice(["", odd, other, words[at][:cut] + odd + words[at][cut:]])
    text = " ".join(words)
    return rng.choice([text, text, damaged_text(rng, text), text[: rng.randint(0, len(text))]])


def damaged_value(rng, value):
    """A copy in which one value, at any depth, is another or is gone."""
    if not value or not isinstance(value, dict | list) or rng.random() < 0.1:
        return rng.choice(VALUES)
    copy, key = value.copy(), rng.choice(list(value) if isinstance(value, dict) else range(len(value)))
    copy[key] = damaged_value(rng, value[key])
    if rng.random() < 0.1:
        del copy[key]
    return copy
