"""We read git's configuration ourselves, so git is asked whether we read it right."""

import random
import subprocess

import pytest

from memoryguard_hooks.memory import lineage, remotes
from memoryguard_hooks.memory.checkouts import around, locate
from memoryguard_hooks.text import git_config
from support import git, repository, write_files

URLS = ["gh:acme/shop", "gh:team/blog.git", "https://example.com/a b#c", "git@example.org:x/y;z", "../near"]
AZURE = "dev.azure.com/acme/my%20team/_git/shop"


def ask(folder, *arguments):
    return subprocess.run(["git", *arguments], cwd=folder, capture_output=True, check=True).stdout.decode()


def spelt(rng, section, name, key, value):
    """One setting, in any of the ways that git allows."""
    case, pick = rng.choice([str.lower, str.upper, str.title]), rng.choice
    escaped = name.replace("\\", "\\\\").replace('"', '\\"')
    head = f'[{case(section)}{pick([" ", "  ", chr(9)])}"{escaped}"]' if name else f"[{case(section)}]"
    if name.isalpha() and name.islower() and rng.random() < 0.2:
        head = f"[{section}.{case(name)}]"
    at = rng.randrange(1, len(value))
    first, rest = (part.replace("\\", "\\\\") for part in (value[:at], value[at:]))
    forms = [f'"{first}{rest}"', f'"{first}""{rest}"', f'"{first}\\\n{rest}"']
    if not set(value) & set("#; "):
        forms += [first + rest, f'{first}"{rest}"', f"{first}\\\n{rest}"]
    comments = ["", "", "  ", " # mine", ' ; url = "no', '#[remote "origin"]']
    after_head = pick([" ", f"{pick(comments)}\n\t", "\n# url = no\n"])
    return f"{head}{after_head}{case(key)}{pick(['=', ' = ', '  ='])}{pick(forms)}{pick(comments)}\n"


def settings(rng, includes):
    for _ in range(rng.randrange(5)):
        yield rng.choice(
            [
                (
                    "remote",
                    rng.choice(["origin", "Origin", "upstream", "a.b", 'q"t']),
                    "url",
                    rng.choice(URLS),
                ),
                ("remote", "origin", rng.choice(["url", "pushurl"]), rng.choice(URLS)),
                ("url", f"https://h{rng.randrange(3)}.test/", "insteadOf", rng.choice(["gh:", "gh:acme/"])),
            ]
        )
    for file in includes:
        places = ["gitdir:~/shop/", "gitdir:shop/.git", "gitdir:SHOP/", "gitdir/i:SHOP/", "gitdir:~/no/"]
        condition = rng.choice(["", "", *places, "onbranch:m*", "onbranch:topic/"])
        yield "includeIf" if condition else "include", condition, "path", file


def test_any_configuration_is_read_as_git_reads_it(project, scratch_home, monkeypatch):
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    files = {
        "shop/.git/config": ["../../near.inc", "missing"],
        ".gitconfig": ["~/far.inc"],
        "near.inc": ["far.inc"],
        "far.inc": [],
    }
    checkout, with_origin = locate(str(project)), 0
    for seed in range(120):
        rng, texts = random.Random(seed), {}
        for file, includes in files.items():
            text = "".join(spelt(rng, *each) for each in settings(rng, includes))
            texts[file] = rng.choice(["", "\ufeff"]) + text.replace("\n", rng.choice(["\n", "\r\n"]))
        write_files(scratch_home, texts)
        expected = {}
        for entry in ask(project, "config", "--list", "--null").split("\0")[:-1]:
            key, _, value = entry.partition("\n")
            expected.setdefault(key, []).append(value)
        assert git_config.read(checkout.git_directory) == expected, seed
        if "remote.origin.url" in expected:
            url = ask(project, "ls-remote", "--get-url", "origin").strip()
            assert remotes.own(checkout) == remotes.normalized(url, str(project)), seed
            with_origin += 1
    assert with_origin > 60


@pytest.mark.parametrize(
    ("url", "expected"),
    [
        ("ssh://git@example.com:22/team/app.git", "example.com/team/app"),
        ("example.com:team/app.git", "example.com/team/app"),
        ("https://me:p@ss@Example.com:443/team/app/?token=1", "example.com/team/app"),
        ("https://me:pa/ss@example.com/team/app", "example.com/team/app"),
        ("https://me:12/ss@example.com/team/app", "example.com/team/app"),
        ("ssh://git@ssh.github.com:443/acme/shop.git", "github.com/acme/shop"),
        ("work:acme/shop", "github.com/acme/shop"),
        ("git@github.com-work:acme/shop", "github.com/acme/shop"),
        ("ssh://example.com:2222/app", "example.com:2222/app"),
        ("box:app", "example.com:2223/app"),
        ("git@ssh.dev.azure.com:v3/acme/My%20Team/shop", AZURE),
        ("https://acme@dev.azure.com/acme/My%20Team/_git/shop", AZURE),
        ("https://acme.visualstudio.com/DefaultCollection/My Team/_git/shop", AZURE),
        ("codecommit::us-east-1://api", "git-codecommit.us-east-1.amazonaws.com/v1/repos/api"),
        ("codecommit::eu-west-1://client@api", "git-codecommit.eu-west-1.amazonaws.com/v1/repos/client/api"),
    ],
)
def test_each_address_has_one_spelling(scratch_home, url, expected):
    hosts = "Host work github.com-*\n  HostName github.com # mine\nInclude more\n"
    write_files(scratch_home / ".ssh", {"config": "Include more\n" + hosts})
    write_files(scratch_home / ".ssh", {"more": "Host box\nHostname=example.com\nPort 2223\n"})
    assert remotes.normalized(url, "/w") == expected


@pytest.mark.parametrize("seed", range(2))
def test_any_nest_of_checkouts_is_seen_as_git_sees_it(project, scratch_home, seed):
    rng, tops = random.Random(seed), [project]
    source = repository(scratch_home / "source")
    git(source, "commit", "-q", "--allow-empty", "-m", "More")
    ways = [
        ["worktree", "add", "--detach"],
        ["-c", "protocol.file.allow=always", "submodule", "add", source],
        ["clone", source],
        ["clone", "--depth=1", source.as_uri()],
        ["clone", "--depth=2", source.as_uri()],
        ["clone", f"--separate-git-dir={scratch_home}/apart", source],
    ]
    for number, way in enumerate(rng.sample(ways * 2, 12)):
        if "apart" not in str(way) or not (scratch_home / "apart").exists():
            git(parent := rng.choice(tops), *way, name := f"lib/n {number}")
            tops.append(parent / name)
    start = ask(source, "rev-list", "--max-parents=0", "HEAD").strip()
    for top in tops:
        (folder := top / "src").mkdir()
        asked = ("--show-toplevel", "--git-common-dir", "--show-superproject-working-tree")
        root, common, *outer = ask(folder, "rev-parse", "--path-format=absolute", *asked).splitlines()
        checkout = locate(str(folder))
        assert checkout == (root, common)
        assert [each.root for each in around(checkout)][:1] == outer
        if remote := remotes.own(checkout):
            assert lineage.root_commit(common, remote) == start
            if ask(folder, "rev-list", "--count", "HEAD").strip() == "1":
                assert lineage.root_commit(common) == ""
