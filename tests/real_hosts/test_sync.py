"""A rule that was made on one machine stops a real host on another."""

from machines import machine, remote  # noqa: F401

from support import Actor, cli, git

# ruff: noqa: F811


def test_a_rule_from_another_home_stops_a_call_here(host, project, machine, remote):
    (laptop := machine("laptop")).rule("Never run terraform destroy.")
    laptop.sync_setup(url=str(remote))
    git(project, "remote", "add", "origin", "https://example.com/acme/shop")
    git(project, "fetch", "-q", laptop.project)
    git(project, "reset", "-q", "--hard", "FETCH_HEAD")
    Actor().setting_set(name="sync.automatic", value=False)
    cli("sync", "setup", remote, "--yes")
    run = host.run("Clean up.", host.shell("touch ran; terraform destroy"), may_write=True)
    assert "Never run terraform destroy." in run.results()[0]
    assert not (project / "ran").exists()
