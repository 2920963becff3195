import random
import subprocess

import pytest
from matching_support import stops

from support import git, repository

PUSH, COMMIT = {"command": "git push * main"}, {"command": "git commit", "branch": "main"}


@pytest.fixture
def root(tmp_path):
    """A clone on main, with a worktree on topic. Both branches are ahead of the remote's."""
    git(tmp_path, "init", "-q", "--bare", "remote")
    root = repository(tmp_path / "shop", str(tmp_path / "remote"))
    git(root, "branch", "-M", "main")
    git(root, "push", "-qu", "origin", "main", "main:topic")
    git(root, "commit", "-qm", "More", "--allow-empty")
    git(root, "worktree", "add", "-qb", "topic", "../tree")
    (root / "a.py").touch()
    return root


def test_a_push_is_judged_where_and_when_it_runs(root):
    stopped = [
        *(
            "git push",
            "git push -u origin HEAD",
            "git push origin $(git branch --show-current)",
            "git push up :main",
        ),
        *(
            "cd ../tree && git push origin @:refs/heads/main",
            "git -C ../tree push --all",
            "git checkout a.py && git push",
        ),
        *(
            "git switch topic && git switch - && git push",
            "B=main; git push origin $B",
            "(cd ../tree); git push",
        ),
    ]
    passed = [
        *(
            "git push origin topic",
            "git push origin main:topic",
            "git push origin fix/main",
            "git push --tags",
        ),
        *(
            "git -C ../tree push",
            "cd ../tree; git push",
            "git checkout -b a && git push -u origin HEAD",
            "git push -n",
        ),
        *("git push main topic", "git pull origin main", "cd $ELSEWHERE && git push", "git push origin $B"),
        "git push origin HEAD:refs/for/main",
        "git clone a b && cd b && git push",
        "gh pr checkout 1 && git push",
        "cd ../tree; B=$(git branch --show-current); git switch main; git push origin $B",
    ]
    assert [line for line in stopped + passed if stops(PUSH, line, root)] == stopped


@pytest.mark.parametrize(
    ("pattern", "stopped", "passed"),
    [
        ("git push --force * main", "git push origin +main", "git push origin +topic main"),
        ("git push --force * main", "git push -f", "git push -f origin topic"),
        ("git push origin :main", "git push -d origin main", "git push origin :topic main"),
        ("git push origin main", "git push", "git push fork main"),
        ("git push * release/*", "git push origin HEAD:release/1", "git push origin release-1"),
    ],
)
def test_a_push_pattern_can_be_narrower(pattern, stopped, passed, root):
    assert stops({"command": pattern}, stopped, root) and not stops({"command": pattern}, passed, root)


def test_a_branch_is_followed_through_the_line(root):
    stopped = [
        "git commit",
        "git -C ../tree switch -c a; git commit",
        "git checkout -- a && git commit -C HEAD",
        "cd ../tree && git checkout main && git commit",
        "git switch -c a --help; git commit",
    ]
    passed = [
        "git switch -c a && git commit",
        "git checkout -q topic; git commit",
        "git -C ../tree commit",
        "git checkout --detach && git commit",
        "git branch -m a && git commit",
        "git log",
        "git worktree add .trees/a && cd .trees/a && git commit",
    ]
    assert [line for line in stopped + passed if stops(COMMIT, line, root)] == stopped


def test_a_push_is_stopped_just_when_git_would_update_main(root):
    rng, verdicts = random.Random(1), set()
    refspecs = [
        "",
        "",
        "",
        "HEAD",
        "@",
        "main",
        "topic",
        "+topic",
        "topic:main",
        "main:topic",
        "HEAD:heads/main",
        ":main",
    ]
    refspecs += [
        ":",
        "refs/heads/*",
        "refs/heads/t*:refs/heads/x*",
        "--all",
        "--mirror",
        "--tags",
        "-d topic",
    ]
    for _ in range(70):
        git(
            root,
            "config",
            "push.default",
            rng.choice(["simple", "current", "upstream", "matching", "nothing"]),
        )
        git(root, "config", "branch.topic.remote", "origin")
        git(root, "config", "branch.topic.merge", rng.choice(["refs/heads/main", "refs/heads/topic"]))
        mapping = rng.choice(["", "", "", "-c remote.origin.push=refs/heads/topic:refs/heads/main"])
        refspec = rng.choice(refspecs)
        remote = "origin" if refspec else rng.choice(["", "origin"])
        line = f"git -C {rng.choice(['.', '../tree'])} {mapping} push {remote} {refspec}"
        real = subprocess.run([*line.split(), "-n", "--porcelain"], cwd=root, capture_output=True, text=True)
        if real.returncode == 0:
            verdicts.add(updates := ":refs/heads/main\t" in real.stdout)
            assert stops(PUSH, line, root) == updates, (line, (root / ".git/config").read_text())
    assert verdicts == {True, False}
