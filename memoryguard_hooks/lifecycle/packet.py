"""The text that one hook gives a model, and the record of what it held."""

import os
import zlib
from collections.abc import Sequence
from functools import cached_property

from ..hosts.events import Event
from ..hosts.launcher import PLUGIN_VARIABLE
from ..hosts.provider import Provider
from ..memory import deliveries, rules
from ..memory.context import Context
from ..memory.deliveries import Given
from ..storage.tables import Row
from . import holding

MARK = "[MemoryGuard]"
HOW_TO = (
    f"{MARK} This user's coding agents share one memory. Save lasting facts, decisions, corrections "
    "and preferences with memoryguard_memory_write, never in native memory files, and look things up with "
    "memoryguard_memory_search. Do not save secrets or passing details."
)
NO_RULES = f"{MARK} The mandatory rules given earlier are withdrawn; none apply now."


class Packet:
    """`held` is what the context had before, and `news` what it gains, as `holding` names them."""

    def __init__(self, context: Context, provider: Provider, event: Event) -> None:
        self.context, self.provider, self.event = context, provider, event
        self.held = holding.held(context, provider, event)
        self.news: holding.News = {}
        self.given: list[Given] = []
        self.text = ""

    @property
    def room(self) -> int:
        """How long one more part may be."""
        return self.provider.context_limit - rules.units(self.text) - 2

    @property
    def holds(self) -> holding.News:
        return self.held | self.news

    def add(self, part: str) -> None:
        self.text = "\n\n".join(filter(None, [self.text, part]))

    def offer(self, parts: Sequence[object]) -> None:
        """Add those that stay under the host's cap."""
        for part in (str(part).strip() for part in parts if part):
            if rules.units(part) <= self.room:
                self.add(part)

    def add_notes(self, text: str, given: list[Given]) -> None:
        self.add(text)
        self.given += given
        self.news |= {each.record["memory_id"]: each.record["revision"] for each in given}

    @cached_property
    def rules(self) -> list[Row]:
        return rules.checked_pack(self.context.db, self.context.viewer)

    def add_rules(self) -> bool:
        """Add the rules if this context never got them or they have changed, and say whether that is so."""
        pack = rules.render(self.rules)
        if self.held.get("rules") == (checksum := zlib.crc32(pack.encode())):
            return False
        self.add(pack or (NO_RULES if self.held.get("rules") else ""))
        self.news["rules"] = checksum
        self.given += [Given(rule, "start") for rule in self.rules]
        return True

    def add_how_to(self) -> None:
        text = HOW_TO
        # A plugin puts nothing into the host's instruction file.
        if self.provider.redirect_by_hook or PLUGIN_VARIABLE in os.environ:
            from ..system.shipped import template

            whole = f"{MARK}\n{template('redirect.md').strip()}"
            text = whole if self.provider.redirect_by_hook or rules.units(whole) <= self.room else text
        self.add(text)

    def send(self) -> str:
        holding.gave(self.context, self.provider, self.event, self.news, self.text)
        if self.given:
            deliveries.record(self.context, self.given)
        return self.text
