"""When a sync starts by itself."""

from memoryguard_hooks import Context, Event
from memoryguard_hooks.app import App
from memoryguard_hooks.memory.context import Caller
from memoryguard_hooks.plugins.sync import places


def test_a_hosts_opening_and_its_first_session_share_one_sync(laptop, monkeypatch):
    asked = []
    monkeypatch.setattr(places, "ask_for_sync", asked.append)
    laptop.setting_set(name="sync.automatic", value=True)

    def syncs(host, hook):
        asked.clear()
        with Context(App(str(laptop.data)), Caller(host, "session", host)) as context:
            context.plugins.call(hook, strict=True, context=context, event=Event("session", {}, "s", ""))
        return len(asked)

    assert syncs("codex", "memoryguard_on_connect") == 1
    assert [syncs(host, "memoryguard_on_start") for host in ("claude", "codex", "codex")] == [1, 0, 1]
