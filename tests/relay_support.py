"""A relay in the test's process, an account's owner at its pages, and a remote client."""

import json
import re

import pytest
from portal_support import ALL, HOUR, Visitor, query_of, until

from memoryguard_hooks.plugins.portal.relay import accounts
from memoryguard_hooks.plugins.portal.relay.server import Relay
from memoryguard_hooks.plugins.portal.relay.store import Store
from memoryguard_hooks.system.errors import recent_errors

PASSWORD = "a synthetic password"


def add_account(home, name, monkeypatch):
    monkeypatch.setattr(accounts, "COST", {"iterations": 1, "lanes": 1, "memory_cost": 8})
    with Store(home) as store:
        accounts.set_password(store, name, PASSWORD, new=True)


@pytest.fixture
def relay(tmp_path, monkeypatch):
    """With a data directory of its own, and the account `ana`."""
    home = str(tmp_path / "relay-host")
    add_account(home, "ana", monkeypatch)
    with Relay(home, 0) as running:
        yield running
    assert recent_errors(home, HOUR) == []


def state(user, wanted):
    """Wait until this machine's line stands so."""
    return until(lambda: (found := user.portal_status()["relay"])["state"] == wanted and found)


class Owner(Visitor):
    key = ""

    def send(self, path, body=None, headers=()):
        path = re.sub("^http://[^/]+", "", path)
        return super().send(f"{path}{'&' if '?' in path else '?'}key={self.key}", body, headers)

    def sign_in(self, name="ana", password=PASSWORD):
        answer = self.form("/account/", do="sign_in", name=name, password=password)
        self.key = query_of(answer).get("key", "") if answer.status == 303 else self.key
        return answer

    def signed_in(self, name="ana"):
        self.sign_in(name)
        self.ticket = re.search('name="ticket" value="(.+?)"', self.send("/account/").text)[1]
        return self

    def ids(self, action):
        return re.findall(
            f'name="id" value="(\\w*)">\\s*<button[^>]*value="{action}"', self.send("/account/").text
        )

    def act(self, action, target=None):
        return self.form("/account/", do=action, id=target or self.ids(action)[0], ticket=self.ticket)

    def confirm(self, link):
        return self.form(link, do="confirm", ticket=self.ticket)

    def enrol(self, credential, **changes):
        offer = {"name": "laptop", "project_ref": "p_1", "project": "shop", "share_group_id": "shared"}
        body = json.dumps(offer | {"scopes": ALL, "days": 30} | changes)
        return self.send("/device", body, {"Authorization": f"Bearer {credential}"})

    def enrolled(self, credential):
        return self.send("/device", None, {"Authorization": f"Bearer {credential}"}).json["account"]

    def add_device(self, credential, **changes):
        assert self.confirm(self.enrol(credential, **changes).json["link"]).status == 303


class Remote(Visitor):
    def __init__(self, owner):
        super().__init__(owner.portal)
        self.owner = owner

    def unlock(self):
        page = self.owner.send(self.page)
        self.hidden = dict(re.findall(r'name="(ticket|exposure|view)" value="(.+?)"', page.text))
        return page

    def allow(self, scopes=ALL, **changes):
        return self.owner.form(self.page, do="allow", scope=scopes, **self.hidden | changes)
