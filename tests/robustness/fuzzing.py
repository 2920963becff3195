"""Seeded damage to text and to JSON. PYTEST_FUZZ=100 makes every fuzz test run 100 times as long."""

import os
import random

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
TEXTS = ["", " ", "a", "\0", "\ud800", "猫", "..", "~", "~nobody-here/a", "%", '"', "a" * 5000, "NEAR(", "-1"]
VALUES = [*TEXTS, None, True, 0, -1, 1.5, 2**63, 10**30, float("nan"), [], {}, [[]], [None], ["a"], {"a": {}}]


def seeded(rounds):
    """A generator of its own for each round, so that a failure can be repeated alone."""
    return map(random.Random, range(rounds * int(os.environ.get("PYTEST_FUZZ", "1"))))


def damaged_text(rng, text):
    for _ in range(rng.randint(1, 3)):
        at, elsewhere = rng.randint(0, len(text)), rng.randint(0, len(text))
        new = rng.choice(["", rng.choice(MARKS), rng.choice(MARKS), text[elsewhere : elsewhere + 20]])
        text = text[:at] + new + text[at + rng.choice([0, 0, 1, 5]) :]
    return text


def damaged_value(rng, value):
    """A copy in which one value, at any depth, is another or is gone."""
    if not value or not isinstance(value, dict | list) or rng.random() < 0.1:
        return rng.choice(VALUES)
    copy, key = value.copy(), rng.choice(list(value) if isinstance(value, dict) else range(len(value)))
    copy[key] = damaged_value(rng, value[key])
    if rng.random() < 0.1:
        del copy[key]
    return copy
