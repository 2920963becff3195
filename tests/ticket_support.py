"""Setting up a stand-in for a tracker's MCP server, in Cursor's config of the scratch home."""

import json
import sys
from pathlib import Path

from support import Actor

STAND_IN = str(Path(__file__).with_name("tracker_stand_in.py"))
PROJECTS = {"github": "acme/shop", "backlog": "SHOP"}
TICKETS = {
    1: {"title": "Checkout fails", "text": "The cart is empty after login.", "comments": ["Seen too."]}
}


class StandIn:
    """`StandIn(folder).allow()`; then `tickets_get(ticket=1)` has the title "Checkout fails".

    While the file `hold` exists, a call is logged in `calls` and then waits.
    """

    def __init__(self, folder, kind="github", tickets=TICKETS, config=None, **environment):
        self.kind, self.project, self.folder = kind, PROJECTS[kind], folder / kind
        self.hold, self.config = self.folder / "hold", config or Path.home() / ".cursor/mcp.json"
        self.folder.mkdir(exist_ok=True)
        others = {name: {1: {"title": "Private"}} for name in ("acme/payroll", "PAYROLL")}
        (self.folder / "tickets.json").write_text(json.dumps({self.project: tickets, **others}))
        (self.folder / "calls.jsonl").write_text("")
        self.configure(
            command=sys.executable, args=["-IS", STAND_IN, kind, str(self.folder)], env=environment
        )

    def configure(self, **changes):
        self.config.parent.mkdir(exist_ok=True)
        config = json.loads(self.config.read_bytes()) if self.config.exists() else {}
        config.setdefault("mcpServers", {}).setdefault(self.kind, {}).update(changes)
        self.config.write_text(json.dumps(config))

    def allow(self):
        Actor().tickets_allow(connection=self.kind, projects=[self.project])
        return self

    @property
    def calls(self):
        return list(map(json.loads, (self.folder / "calls.jsonl").read_text().split("\n")[:-1]))
