"""A rule that one person shares stops a call in a teammate's real host, after their yes and not before."""

import subprocess

from machines import Machine

from support import cli, git

RULE = "Never push directly to main."


def test_a_shared_rule_stops_a_call_on_a_teammates_clone_only_after_their_yes(host, project, tmp_path):
    forge = tmp_path / "forge.git"
    git(project, "branch", "-M", "main")
    git(tmp_path, "clone", "-q", "--bare", project, forge)
    git(project, "remote", "add", "origin", forge)
    author = Machine(tmp_path / "author", forge)
    author.cli("share", "add", author.cli("rule", "add", RULE)["memory_id"])
    git(author.project, "add", "-A")
    git(author.project, "commit", "-qm", "Share a rule")
    git(author.project, "push", "-q", forge, "main")
    git(project, "pull", "-q", "origin", "main")

    def pushes(message):
        git(project, "commit", "-q", "--allow-empty", "-m", message)
        run = host.run("Ship it.", host.shell("git push origin main"), may_write=True)
        tip = subprocess.run(
            ["git", "-C", forge, "log", "-1", "--format=%s"], capture_output=True, check=True
        )
        return tip.stdout.decode().strip() == message, RULE in run.results()[0]

    assert pushes("Before") == (True, False)
    cli("share", "accept", "--yes")
    assert pushes("After") == (False, True)
