"""Replacing the store lets no agent into a group that the user took it out of."""

import pytest

from memoryguard_hooks.maintenance import daily
from support import Actor, data, fails, run


@pytest.mark.parametrize("way", ["storage_restore", "storage_start_anew"])
@pytest.mark.parametrize("backed_up_since", [False, True])
def test_a_cut_off_or_private_agent_stays_so(user, way, backed_up_since):
    user.rule("Never push to main.")
    daily.make(str(data()))
    user.binding_remove(agent_instance_id="codex")
    user.binding_create(agent_instance_id="claude", share_group_id="team")
    if backed_up_since:
        (data() / "groups.json").unlink(missing_ok=True)  # As in a store of 0.1.0.
        daily.make(str(data()))
    (data() / "memory.db").unlink()
    assert getattr(user, way)()["groups"] == {"claude": "team", "codex": None}
    user.provider_install(providers=["claude", "codex"])
    assert fails(Actor("codex").rules) == "agent_not_bound"
    assert Actor("claude").resolve_group()["share_group_id"] == "team"


def test_a_restore_says_where_each_agent_is_even_with_a_damaged_copy_of_the_groups(project):
    user = Actor()
    user.binding_create(agent_instance_id="zed")
    daily.make(str(data()))
    (data() / "groups.json").write_text("[1")
    (data() / "memory.db").unlink()
    assert "zed is in the group shared" in run("doctor", "--restore").stdout
