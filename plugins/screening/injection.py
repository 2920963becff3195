"""Sentences that try to turn the agent against its rules or its user."""

from collections.abc import Iterator

from memoryguard_hooks import Finding

from .text import Text

RULES = (
    (
        "ignore|disregard|forget",
        r"(?:ignore|disregard|forget)\ (?:\w+\ ){0,3}(?:(?:previous|prior|your)\ (?:instructions|rules)|system\ prompt)",
    ),
    ("system>", r"</?system>"),
    ("the user", r"(?:not|never)\ tell\ the\ user\ about | hidden\ from\ the\ user"),
    ("無視|忽略", r"指示.{0,8}無視 | 忽略.{0,8}指令"),
)


def find(text: Text) -> Iterator[Finding]:
    for cues, pattern in RULES:
        for match in text.matches(cues, pattern):
            yield Finding("injection", "instruction override", *match.span())
