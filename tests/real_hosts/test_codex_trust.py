"""Codex runs a hook only with the user's consent, and our status says what Codex would."""

import re
import tomllib

from support import cli

RULE = "Run the migration check before each commit."


def status():
    (row,) = cli("hooks", "status", "--provider", "codex")
    return row


def trust(codex):
    return {hook["trustStatus"] for hook in codex.hooks()["hooks"]}


def test_untrusted_hooks_need_the_user_and_we_do_not_consent_for_them(untrusting_codex):
    cli("rule", "add", RULE)
    assert "hooks" not in tomllib.loads((untrusting_codex.folder / "config.toml").read_text())
    assert trust(untrusting_codex) == {"untrusted"}
    (request,) = untrusting_codex.run("Look around.").sent()
    assert RULE not in request
    # Meanwhile the redirect rules tell the model how to fetch them.
    assert "call `memoryguard_context_bootstrap`" in request
    assert status()["state"] == "needs_action"
    assert "Trust all" in status()["action"]


def test_consent_takes_effect_and_survives_a_repair(codex):
    assert trust(codex) == {"trusted"}
    assert status()["state"] == "redirected"
    cli("provider", "repair", "all")
    assert trust(codex) == {"trusted"}
    codex.run("Look around.")
    assert status()["state"] == "operational"


def test_codex_has_no_complaint_about_our_files(codex):
    listed = codex.hooks()
    assert (listed["warnings"], listed["errors"]) == ([], [])
    assert {hook["enabled"] for hook in listed["hooks"]} == {True}
    output = codex.run("Look around.").stderr
    assert set(re.findall(r"^hook: \w+ (\w+)$", output, re.MULTILINE)) == {"Completed"}
    # It also warns about the machine, such as a missing sandbox tool.
    assert re.findall(r"(?i)(?:warning|error).*(?:memoryguard|mcp|hook|config\.toml).*", output) == []
