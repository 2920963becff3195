"""Moving agents between groups, cutting them off and letting them back in."""

import pytest

from memoryguard_hooks import MemoryGuardError
from memoryguard_hooks.memory import bindings
from support import Actor, cli, fails, refused, said
from terminals import terminal


def group(user, agent="codex"):
    return {each["agent_instance_id"]: each["share_group_id"] for each in user.binding_list()}[agent]


def test_a_cut_off_agent_returns_to_its_old_group(user):
    user.binding_create(agent_instance_id="codex", share_group_id="work")
    for bind in (
        lambda: user.binding_create(agent_instance_id="codex"),
        lambda: cli("groups", "bind", "codex"),
    ):
        user.binding_remove(agent_instance_id="codex")
        assert user.binding_remove(agent_instance_id="codex")["decision_id"] is None
        assert user.binding_list()[1]["former_group"] == "work"
        assert bind()["share_group_id"] == group(user) == "work"


def test_undoing_a_first_binding_cuts_the_agent_off(user):
    bound = user.binding_create(agent_instance_id="zed", share_group_id="work")
    user.decision_undo(decision_id=bound["decision_id"])
    with user.context() as context:
        assert bindings.cut_off(context.db, "zed") and not bindings.cut_off(context.db, "stranger")
    assert cli("groups", "bind", "zed")["share_group_id"] == "work"


@pytest.mark.parametrize("agent", ["codex", "stranger"])
def test_a_refusal_does_not_tell_an_agent_how_to_get_in(user, agent):
    user.binding_remove(agent_instance_id="codex")
    with pytest.raises(MemoryGuardError, match="only the user") as caught:
        Actor(agent).memory_search(query="port")
    assert not any(word in str(caught.value) for word in ("repair", "bind", "mcp config"))


@pytest.mark.parametrize("name", ["Shared", "SHARED", "shard", "sahred", "shared.", "Team-A", "team_a"])
def test_a_slip_makes_no_group(user, name):
    user.binding_create(agent_instance_id="claude", share_group_id="team-a")
    assert fails(user.binding_create, agent_instance_id="codex", share_group_id=name) == "group_not_found"
    assert group(user) == "shared"
    assert user.binding_create(agent_instance_id="codex", share_group_id=name, new_group=True)["new_group"]


@pytest.mark.parametrize("name", ["team-b", "work", "shared-2", "shop"])
def test_a_name_of_its_own_makes_a_group(user, name):
    user.binding_create(agent_instance_id="claude", share_group_id="team-a")
    assert user.binding_create(agent_instance_id="codex", share_group_id=name)["new_group"]


def test_a_script_is_never_asked(user):
    assert "Did you mean shared?" in refused("groups", "bind", "codex", "Shared")["error"]
    assert "the new, empty group work" in said("groups", "bind", "codex", "work")
    assert cli("groups", "bind", "codex", "Shared", "--yes")["previous_group"] == "work"


def test_a_terminal_asks_before_a_new_group(user):
    declined = terminal("groups", "bind", "codex", "Shared", typing=["n"])
    assert "Did you mean shared?" in declined.screen and group(user) == "shared"
    assert terminal("groups", "bind", "codex", "work", typing=["y"]).code == 0
    assert terminal("groups", "bind", "claude", "work", typing=[]).code == 0
    assert group(user) == group(user, "claude") == "work"


def test_a_change_made_on_an_old_view_is_refused(user):
    user.binding_create(agent_instance_id="codex", share_group_id="work", expected_group="shared")
    for change in (user.binding_create, user.binding_remove):
        for seen in ("shared", ""):
            assert fails(change, agent_instance_id="codex", expected_group=seen) == "revision_conflict"
    user.binding_remove(agent_instance_id="codex", expected_group="work")
    assert user.binding_create(agent_instance_id="codex", expected_group="")["share_group_id"] == "work"


def test_a_move_says_what_the_agent_loses(user):
    user.rule("Never push to main.", scope="user")
    user.write("Builds use Bazel.")
    previewed = cli("groups", "bind", "codex", "--personal", "--preview")
    lost = [(each["body"], each["agents"]) for each in previewed["effects"] if each["effect"] == "lost"]
    assert lost == [("Never push to main.", ["codex"]), ("1 memory", ["codex"])]
    assert cli("groups", "unbind", "codex", "--preview")["effects"] == previewed["effects"]
    assert "Never push to main." in terminal("groups", "bind", "codex", "--personal", typing=["n"]).screen
    assert group(user) == "shared"
    assert "will no longer reach codex" in said("groups", "bind", "codex", "--personal")
    assert Actor("codex").rules() == []
