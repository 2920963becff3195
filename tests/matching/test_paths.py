import os
import random
import subprocess

import pytest
from matching_support import stops

FILES = (
    *(
        "src/generated/client.ts",
        "src/api/app.ts",
        "src/generated_ids.ts",
        "db/migrations/001.sql",
        "yarn.lock",
    ),
    *("web/yarn.lock", "README.md", "docs/README.md", "node_modules/a/yarn.lock", "dist/yarn.lock"),
    "db/migrations/__pycache__/a.pyc",
)


def plant(root):
    for name in FILES:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text("old\n")
    (root / ".gitignore").write_text("dist/\n")
    (root / "link").symlink_to("src/generated")
    return root


@pytest.fixture
def root(tmp_path):
    return plant(tmp_path / "shop")


def write(path):
    return {"file_path": path, "content": "new\n"}


def patch(*lines):
    return "\n".join(["*** Begin Patch", *lines, "*** End Patch"])


G = "src/generated"
CASES = [
    (
        {"path": f"{G}/"},
        [
            write(f"{G}/new.ts"),
            write("src/api/../generated/client.ts"),
            write("link/client.ts"),
            patch(f"*** Update File: {G}/client.ts", "-old", "+new"),
            patch("*** Update File: a.ts", f"*** Move to: {G}/a.ts"),
            "cd src && sed -i '' -e s/a/b/ generated/client.ts",
            f"perl -0pi -e 's/a/b/' {G}/*.ts",
            f"echo a | sudo tee -a {G}/a.ts",
            f": > {G}/client.ts",
            f"cp a.ts {G}",
            f"cp -t {G} a.ts",
            f"mv {G} /tmp/x",
            "rm -rf src",
            "rm -rf src/*",
            "rm -r src/{api,generated}",
            "rm src/gen*/c*.ts",
            f"rm {G}/$NAME",
            f"git rm {G}/client.ts",
            "git -C src mv generated old",
            f"git restore {G}",
            f"git checkout main -- {G}",
            f"find {G} -mtime +1 -delete",
            "find . -name 'client.*' -exec rm {} +",
            "find src -name '*.ts' | xargs sed -i s/a/b/",
            f"ls {G}/* | xargs rm",
            f"curl -sSo {G}/a.ts a",
            f"npx prettier --write {G}",
            f"dd of={G}/a",
            f"git apply <<'E'\n--- a/{G}/client.ts\n+++ b/{G}/client.ts\n@@\n-old\n+new\nE",
            f"python - <<'E'\np = Path('{G}/client.ts')\np.write_text(p.read_text() + 'x')\nE",
            f"node -e \"fs.writeFileSync('{G}/a.ts', '')\"",
        ],
        [
            write("src/generated_ids.ts"),
            write(f"other/{G}/a.ts"),
            write(f"/tmp/{G}/a.ts"),
            f"cat {G}/client.ts > a.ts",
            f"sed -n 1p {G}/client.ts",
            f"sed -i {G}/d a.ts",
            f"sed -i -f {G}/x.sed a.ts",
            f"cp {G}/client.ts .",
            f"cp -r {G} /tmp",
            f"ls {G}/* | xargs -I{{}} cp {{}} /tmp",
            f"find {G} | xargs -I % cp % /tmp",
            f"ln -s {G} other",
            "rm link",
            "rm -rf src/api",
            "rm src",
            f"git add {G}",
            f"git diff -- {G}",
            f"git restore --staged {G}",
            f"git rm --cached {G}/client.ts",
            f"git rm -n {G}/a",
            f"git commit -m 'rm {G}/a' -m rm",
            "git checkout -- .",
            f"git checkout -b {G}",
            "mv a.ts src",
            f"rsync -an a/ {G}/",
            "find . -name '*.pyc' -delete",
            f"find {G} -exec cat {{}} +",
            f"find {G} -exec cp {{}} /tmp \\;",
            f"touch -r {G}/client.ts a",
            f"npx prettier --check {G}",
            f"ssh box rm -rf {G}",
            f"docker run a rm -rf {G}",
            f"npm run rm {G}",
            f"python -c \"json.dump(json.load(open('{G}/a')), open('b', 'w'))\"",
            f"cd /tmp && rm -rf {G}",
        ],
    ),
    (
        {"path": "yarn.lock"},
        [
            write("web/yarn.lock"),
            "rm -rf web",
            "rm *.lock",
            "cp /tmp/yarn.lock web",
            "git checkout --theirs yarn.lock",
        ],
        [
            "rm -rf node_modules dist",
            "rm -rf node_modules/a",
            "cd $(mktemp -d) && touch yarn.lock",
            "cp yarn.lock $OUT/",
            write("yarn.lock.md"),
        ],
    ),
    ({"path": "/README.md"}, [write("README.md")], [write("docs/README.md")]),
    ({"path": "./README.md"}, [write("README.md")], [write("docs/README.md")]),
    (
        {"path": "migrations"},
        [write("db/migrations/002.sql"), "rm -r db"],
        ["find . -name __pycache__ | xargs rm -r"],
    ),
    (
        {"path": "db/**/*.sql"},
        [write("db/a.sql"), write("db/a/b/c.sql")],
        [write("a/db/a.sql"), write("db/a.md")],
    ),
    ({"path": "build/"}, [write("a/build/b"), "rm -rf build"], [write("bin/build")]),
    (
        {"path": "~/.ssh/"},
        ["echo a >> ~/.ssh/config", write("~/.ssh/config"), "rm -rf $HOME/.ssh"],
        [write(".ssh/config")],
    ),
    ({"path": "/etc/hosts"}, ["echo a | sudo tee -a /etc/hosts"], ["cat /etc/hosts"]),
    (
        {"path": ".env*", "except": [".env.example"]},
        [write("a/.env.local"), "cp .env.example .env"],
        [write(".env.example")],
    ),
    (
        {"path": "db/migrations/", "only": "delete"},
        [
            "rm db/migrations/001.sql",
            "mv db/migrations/001.sql a",
            patch("*** Delete File: db/migrations/001.sql"),
        ],
        [write("db/migrations/001.sql"), "mv a db/migrations/", "sed -i s/a/b/ db/migrations/001.sql"],
    ),
    (
        {"path": "db/migrations/", "only": "existing"},
        [write("db/migrations/001.sql"), "rm db/migrations/001.sql", "cp /tmp/001.sql db/migrations"],
        [
            write("db/migrations/002.sql"),
            "cp 002.sql db/migrations",
            patch("*** Add File: db/migrations/002.sql", "+a"),
        ],
    ),
    (
        {"path": "*.md", "only": "new"},
        [write("NOTES.md"), "touch a.md"],
        [write("README.md"), "rm README.md"],
    ),
]


@pytest.mark.parametrize(("check", "stopped", "passed"), CASES, ids=[str(case[0]) for case in CASES])
def test_a_path_check_stops_changes_and_nothing_else(check, stopped, passed, root):
    assert [call for call in stopped + passed if stops(check, call, root)] == stopped


def test_a_leading_slash_is_the_projects_root_where_the_project_has_that_name(root):
    (root / "tmp").mkdir()
    assert stops({"path": "/tmp/"}, "touch tmp/a", root) and not stops(
        {"path": "/tmp/"}, "touch /tmp/a", root
    )
    assert stops({"path": f"{root}/README.md"}, "touch README.md", root)


def test_a_glob_covers_what_git_would_ignore(tmp_path):
    rng, names = random.Random(1), ["a", "b", "ab", "a.x"]
    subprocess.run(["git", "init", "-q", tmp_path], check=True)
    for _ in range(60):
        parts = rng.choices([*names, "*", "**", "*.x", "a?", "[ab]"], k=rng.randint(0, 2))
        parts.insert(rng.randint(0, len(parts)), rng.choice(names))
        glob = rng.choice(["", "/"]) + "/".join(parts) + rng.choice(["", "/"])
        paths = sorted({"/".join(rng.choices(names, k=rng.randint(1, 4))) for _ in range(30)})
        (tmp_path / ".gitignore").write_text(glob)
        git = subprocess.run(["git", "check-ignore", *paths], cwd=tmp_path, capture_output=True, text=True)
        assert [
            path for path in paths if stops({"path": glob}, write(path), tmp_path)
        ] == git.stdout.split(), glob


def test_a_command_is_stopped_just_when_bash_would_change_the_folder(tmp_path):
    rng = random.Random(2)
    files = [
        f"{G}/client.ts",
        "link/client.ts",
        "src/api/app.ts",
        "src/api/../generated/client.ts",
        "README.md",
    ]
    shapes = [
        *(
            "cp {0} {1}",
            "mv {0} {1}",
            "cat {0} >> {1}",
            "sed -i s/old/new/ {0}",
            "sed s/old/new/ {0}",
            "rm -f {0}",
        ),
        *(
            "tee {1} < {0}",
            "cp {0} {2}",
            "mv {0} {2}/",
            "rm -rf {2}",
            "sort -o {1} {0}",
            "find {2} -name '*.ts' -delete",
        ),
    ]
    verdicts = set()
    for number in range(120):
        root = plant(tmp_path / str(number))
        (root / "README.md").write_text("other\n")
        one, other = rng.sample(files[2:], 2) if rng.random() < 0.7 else rng.sample([files[1], files[4]], 2)
        line = rng.choice(shapes).format(one, other, rng.choice([G, "src", "docs", "src/api"]))

        def state(folder=root / G):
            return {path.name: path.stat().st_mtime_ns for path in folder.glob("*")}

        os.utime(root / G / "client.ts", (0, 0))
        before, stopped = state(), stops({"path": f"{G}/"}, line, root)
        if subprocess.run(["bash", "-c", line], cwd=root, capture_output=True).returncode == 0:
            assert stopped == (state() != before), line
            verdicts.add(stopped)
    assert verdicts == {True, False}
