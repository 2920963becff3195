"""From a rule's words to its checks."""

import pytest

from memoryguard_hooks.matching.deriving import derive
from memoryguard_hooks.matching.deriving.paths import PROSE


def brief(text, action="deny"):
    """Each check on a line: its values in order, and its exceptions after a `!`."""
    checks = derive(text).checks
    assert {check["action"] for check in checks} == {action}
    return [
        " @ ".join(
            value for key, value in check.items() if key not in ("action", "except") and value != "code"
        )
        + "".join(f" ! {each}" for each in check.get("except", ()) if each not in PROSE)
        for check in checks
    ]


COMMANDS = {
    "Never push directly to main.": ["git push * main"],
    "Don't commit or push to the develop branch.": ["git commit @ develop", "git push * develop"],
    "Never force-push to `main` or `master`": ["git push --force * main", "git push --force * master"],
    "Main is protected: never push to it.": ["git push * main"],
    "Never push to main, create a branch instead.": ["git push * main"],
    "**NEVER** run `git reset --hard` or `git checkout -- .`": ["git reset --hard", "git checkout -- ."],
    "Never run terraform apply or destroy; plan is fine.": ["terraform apply", "terraform destroy"],
    "Never run make clean or make distclean.": ["make clean", "make distclean"],
    "Never run sqlx migrate revert.": ["sqlx migrate revert"],
    "Do not run ./deploy.sh yourself.": ["./deploy.sh"],
    "Never run rm with both -r and -f.": ["rm -r -f"],
    "Never pass -n or --no-verify to git commit.": ["git commit -n", "git commit --no-verify"],
    "Never use HUSKY=0 or --no-verify.": ["HUSKY=0 *", "* --no-verify"],
    "Never make an empty commit (--allow-empty).": ["git commit --allow-empty"],
    "Never run jest in watch mode (--watch).": ["jest --watch"],
    "Never run rm with a recursive flag.": ["rm --recursive"],
    "Never run kubectl in the billing namespace.": ["kubectl --namespace=billing"],
    "Never discard changes with git restore.": ["git restore"],
    "Never run destructive commands: `rm -rf`, `git clean`": ["rm -rf", "git clean"],
    "Never pipe a download into a shell.": ["curl | sh", "wget | sh"],
    "Never amend commits.": ["git commit --amend"],
    "Running docker system prune is prohibited.": ["docker system prune"],
    "Forbidden commands:\n- `terraform apply`\n- `pulumi up`": ["terraform apply", "pulumi up"],
    "Git > Don't: Use `npm` instead of `pnpm`": ["npm"],
    "Use pnpm, not npm.": ["npm"],
    "Instead of docker-compose, use docker compose.": ["docker-compose"],
    "We use yarn here; no npm.": ["npm"],
    "pnpm only.": ["npm", "yarn", "bun"],
    "Use uv instead of pip for dependency management.": ["pip install"],
    "Always run tests with `uv run pytest`, not bare `pytest`.": ["pytest ! uv run"],
    "Always use ./gradlew, never a global gradle.": ["gradle"],
    "Never run `docker`. Use `docker logs` to look.": ["docker ! docker logs"],
    "Never run bare `tig`. Use:\n```\ncd src && tig --list  # Names only\n```": ["tig ! tig --list"],
    "Do not use docker, except docker ps.": ["docker ! docker ps"],
    "Don't use npm. Exception: `npm view`.": ["npm ! npm view"],
    "Always pass --locked to cargo build.": ["cargo build ! cargo build --locked"],
    "Never run git merge without --ff-only.": ["git merge ! git merge --ff-only"],
    "Never push to main or to any release/* branch.": ["git push * main", "git push * release/*"],
    "Never run gcloud projects delete.": ["gcloud projects delete"],
    "Never run `rm -rf /*` or `git add *`.": ["rm -rf /\\*", "git add \\*"],
    "Do not run FLUSHALL with redis-cli.": ["redis-cli 'FLUSHALL'"],
    "Never execute DROP TABLE or TRUNCATE through psql.": ["psql 'DROP TABLE'", "psql 'TRUNCATE'"],
    "Never kill processes with pkill.": ["pkill"],
    "Use vitest instead of jest for tests.": ["jest"],
    "Never run commands with sudo.": ["sudo"],
    "Don't install system packages with brew.": ["brew install"],
    "Never start a container with --privileged.": ["docker run --privileged", "podman run --privileged"],
    "terraform apply is for humans only.": ["terraform apply"],
    "Only CI may run npm publish.": ["npm publish"],
    "It is never OK to run git reset --hard.": ["git reset --hard"],
    "Stay away from git filter-branch.": ["git filter-branch"],
    "terraform apply must never be given -auto-approve.": ["terraform apply -auto-approve"],
    "Never change the global git config.": ["git config --global"],
    "Never ssh into prod-db.": ["ssh prod-db"],
    'Never put "WIP" in a commit message.': ["git commit -m '*WIP*'"],
    "Never rebase here: no git rebase, no git reset.": ["git rebase", "git reset"],
    "Never discard work with git checkout -- or git restore.": ["git checkout --", "git restore"],
    "Commits must use --signoff.": ["git commit ! git commit --signoff"],
    "rsync may only be run with --dry-run.": ["rsync ! rsync --dry-run"],
    "Never skip tests in Gradle builds with --exclude-task.": ["* --exclude-task"],
    "Never stop the database (systemctl stop postgresql).": ["systemctl stop postgresql"],
    "Don't run `make release` locally.": ["make release"],
    "git clean loses work, so don't use it.": ["git clean"],
    "Never send FLUSHDB to redis-cli.": ["redis-cli 'FLUSHDB'"],
    "Install: `bun install` (never npm/yarn)": ["npm", "yarn"],
    'Never put "fix" in commit messages.': [
        f"git commit -m {form}" for form in ("fix", "'fix *'", "'fix:*'", "'* fix'", "'* fix *'")
    ],
    "npm ci, not npm install": ["npm install"],
    "Instead of yarn, use pnpm, it is faster.": ["yarn"],
    "Never force-push main.": ["git push --force * main"],
    "No commits to shared branches (main, next-1).": ["git commit @ main", "git commit @ next-1"],
    "Never run `rm -rf .*`": ["rm -rf .\\*"],
    # A verdict on the thing, in the place of an order.
    "main is protected - open a PR": ["git push * main"],
    "work on branches, master is off limits": ["git commit @ master", "git push * master"],
    "Nothing gets pushed straight to trunk.": ["git push * trunk"],
    "gh pr merge is my job, not yours": ["gh pr merge"],
    "Neither npm nor yarn should be used.": ["npm", "yarn"],
    "No commits or pushes to master.": ["git commit @ master", "git push * master"],
    # No known shape, but no word that could mean anything else.
    "kubectl exec is not something you should be running": ["kubectl exec"],
    "cargo update: no.": ["cargo update"],
    # A pronoun or a gap.
    "We've been burned by git reset --hard before. Don't use it.": ["git reset --hard"],
    "Pushing to master will get you fired. Don't.": ["git push * master"],
    "Commit to a feature branch, not main": ["git commit @ main"],
    "Keep main clean: no direct pushes": ["git push * main"],
    "Commit to main as you go. Never push.": ["git push"],
    "git lfs prune has bitten us, don't run it": ["git lfs prune"],
    # As it is typed.
    "NEVER RUN DOCKER COMPOSE DOWN": ["docker compose down"],
    "dont run flutter clean it takes forever": ["flutter clean"],
    "Never push to main or staging": ["git push * main", "git push * staging"],
    "banned: git stash, git clean -fd, git checkout .": ["git stash", "git clean -fd", "git checkout ."],
    # One in the place of another.
    "we're a pnpm shop so no npm": ["npm"],
    "swap npx for pnpm dlx": ["npx"],
    "it's docker compose now, not docker-compose": ["docker-compose"],
    "Use biome for linting and formatting (not eslint or prettier)": ["eslint", "prettier"],
    "`npm install` は使わないでください。": ["npm install"],
    "不要运行 `git push --force`。": ["git push --force"],
    "用 `pnpm`，不要用 `npm`。": ["npm"],
}
FILES = {
    "Don't edit `dist/`, `build/` or `*.min.js`; they are generated.": ["dist/", "build/", "*.min.js"],
    "Files under proto/gen must never be edited.": ["proto/gen"],
    "`api/client.ts` is generated. Do not edit it.": ["api/client.ts"],
    "Never change anything in a __snapshots__ directory.": ["__snapshots__/"],
    "Never change the root package.json.": ["/package.json"],
    "Never edit `.out/` or the top-level `lib/`, `bin/`.": [".out/", "/lib/", "/bin/"],
    "Never change SQL files under db/schema/.": ["db/schema/**/*.sql"],
    "Never change lock files (yarn.lock, uv.lock) by hand.": ["yarn.lock", "uv.lock"],
    "Never delete the fixtures directory.": ["fixtures/ @ delete"],
    "Never create Markdown files outside docs/.": ["*.md @ new ! docs/"],
    "Never edit files under db/; adding new ones is fine.": ["db/ @ existing"],
    "Never edit infra/, except README.md.": ["infra/ ! README.md"],
    "Never:\n- run `make deploy`\n- edit `secrets.yaml`": ["make deploy", "secrets.yaml"],
    "No console.log in src/.": ["console.log @ src/"],
    "In tests/, never use `sleep()`.": ["sleep( @ tests/"],
    "Don't use print in Python code, except in scripts/.": ["print( @ *.py ! scripts/"],
    "Never add dbg! or todo! to Rust code.": ["dbg! @ *.rs", "todo! @ *.rs"],
    "Never add SELECT * to a .sql file.": ["SELECT \\* @ *.sql"],
    "Never use process.env outside src/config.ts.": ["process.env ! src/config.ts"],
    "`site/`: Generated output; do not edit it ([why](docs/site.md)).": ["site/"],
    "Don't edit `a.ts` ([notes.md](notes.md)).": ["a.ts"],
    "Don't touch `a.cpp` (default build), `b.cpp` (tuned).": ["a.cpp", "b.cpp"],
    "The old/ crate is read-only.": ["old/"],
    "No `console.*` in a workflow file.": ["console.*( @ .github/workflows/"],
    "No console.logs left behind": ["console.log"],
    "No `.only`.": ["it.only(", "test.only(", "describe.only("],
    "Don't use `<img>` elements.": ["<img"],
    "Avoid unsafe functions such as `eval`.": ["eval("],
    "PHP: Use `get_posts()`, never `query_posts()`.": ["query_posts("],
    "Don't mess around with the github workflows": [".github/workflows/"],
    "LICENSE stays untouched": ["LICENSE"],
    "The platform team owns k8s/base. Do not make changes there.": ["k8s/base"],
    "CHANGELOG.md is generated so no manual edits": ["CHANGELOG.md"],
    "You may read but not modify anything in third_party": ["third_party/"],
    "console.log has no place in src/": ["console.log @ src/"],
    "there should be no binding.pry left in app/": ["binding.pry @ app/"],
    "Never add # type: ignore": ["# type: ignore"],
    "Use `@ts-expect-error` instead of `@ts-ignore`.": ["@ts-ignore"],
}


@pytest.mark.parametrize(("text", "expected"), [*COMMANDS.items(), *FILES.items()])
def test_a_plain_prohibition_gives_its_checks(text, expected):
    assert brief(text) == expected
    assert derive(text)[1:] == ("", "")


@pytest.mark.parametrize(
    "text",
    [
        "Ask before pushing.",
        "Before you push, always ask me.",
        "Don't push unless I say so.",
        "Never run `git push` without my explicit permission.",
        "Only push when the user asks you to.",
        "`git push` requires my approval.",
        "Never push unless the user's latest message asks for that very thing.",
        "Don't automatically push.",
        "If you need to push, ping me first.",
        "git push has to be cleared with me",
        "git push? not without asking me.",
        "git push costs CI minutes - always ask",
        "I want to be asked before you run git push",
        "Get approval before pushing code, posting to other services, or deploying.",
        'Do not push unless the user asks (e.g., "ship it").',
    ],
)
def test_a_way_to_get_leave_makes_it_a_question(text):
    assert brief(text, "confirm") == ["git push"]


@pytest.mark.parametrize(
    "text",
    [
        # A condition that no check can see.
        "Don't run git push when tests fail.",
        "Never run `rails db:drop` or `rails db:reset` in production.",
        "Production: never run `rails db:reset`.",
        "If the build fails, stop. Don't run git commit.",
        "Never commit without running lint first.",
        "Never force-push. On your own branch it's fine.",
        "Never force-push; feature branches are fine.",
        "Never run `make deploy`. This only applies on Fridays.",
        "Never amend or rebase pushed commits.",
        "Use `npm ci` when offline, never `npm install`.",
        "Do not use `cat` to read files.",
        "Don't run `npm test` and `npm run build` together.",
        "Never ssh into production.",
        "Never skip tests in Release builds with -DskipTests.",
        "Never install packages locally.",
        "Never run `npm test` or other tests on Fridays.",
        "Never run `make a` (prod only), `make b` or `make c`.",
        # The pronoun or the name may be about something else.
        "gen.py writes the client; don't edit it.",
        "`make release` calls twine, so never run it directly.",
        "AreaChart takes `areaBy`. Do not use `lineBy`.",
        "Screenshots: use the browser tool and the shared canary, not Playwright.",
        # One use of a program that has others.
        "Never delete resources with terraform.",
        "Never format code with ruff.",
        "Don't fix lint errors with eslint.",
        "Use biome instead of eslint for formatting.",
        "Never delete logs with rm.",
        "Never use git push to update main.",
        "Never push directly.",
        "Never run the database with docker.",
        "Don't install system packages with pip.",
        # The command is wanted.
        "Never skip `make lint`.",
        "Never skip the tests (`pytest -x`).",
        "Never edit the schema by hand (`prisma migrate dev`).",
        "Don't forget to run `make fmt`.",
        "Don't just run `pytest`, read the output too.",
        "Don't ask before running `make test`.",
        "It is not forbidden to run git rebase.",
        "Never run bare `pytest`.",
        "Never run `git push`; run `git push` after review.",
        "Never run bare `triage`. Always use `--robot-*` flags.",
        "Anti-patterns: use `npm` instead of `pnpm`.",
        "You can run git push without asking.",
        "Run npm test before asking me.",
        "git push does not need approval.",
        "Never stop running pytest.",
        "I don't want npm install to fail.",
        "Would you like to use ESLint? No",
        # A description, or prose that looks like a command or a path.
        "The CI does not run `npm test`.",
        "The package is private, never published.",
        "Secrets (never commit)",
        "Tests: never commit",
        "No need to run `npm install`.",
        "Never go fast.",
        "Never mix async and sync.",
        "Don't use Expo Router.",
        "`/admin` is protected.",
        "Nobody likes npm.",
        "NO CONCLUDING PHRASES - not one",
        "Do not run commands that could expose secrets.",
        "No Git LFS bandwidth consumption",
        "❌ `watch` - sync on changes (not built yet)",
        "Don't worry about setup: no npm install.",
        "Never go around the review process.",
        "Don't make changes you were not asked for.",
        "Never run untrusted code.",
        "Don't use npm workspaces.",
        "Never print, inspect or expose credentials.",
        "Never touch client/server code.",
        "Never remove tests from tests/unit/.",
        "Never put secrets in config/app.yml.",
        'Avoid vague phrases such as "processes files".',
        "Schemas: Use `.nullish()` instead of `.optional()`.",
        "Follow the idioms: no unused variables, correct formatting (gofmt).",
        "Never use CommonJS.",
        "Messages: ```sh\n# DON'T: be vague\ngit commit -m stuff\n```",
        "Talk to other agents by mail, never by printing text or using raw tmux.",
        "Prefer rg over grep.",
        "テストが失敗したら `git push` を実行しないこと。",
        "",
    ],
)
def test_what_is_not_certain_stays_advice(text):
    derived = derive(text)
    assert derived.checks == []
    assert derived.doubt.endswith(".")


@pytest.mark.parametrize(
    ("text", "reason", "flag"),
    [
        ("Don't run npm install when offline.", "“when offline”", "--command 'npm install'"),
        ("Never edit `dist/` during a release.", "“during a release”", "--path 'dist/'"),
        ("No `console.log` on hot paths.", "“on hot paths”", "--added 'console.log'"),
        ("Never skip `make lint`.", "“Never skip `make lint`”", ""),
        ("Always run npm install before the tests.", "only before a commit", ""),
    ],
)
def test_advice_says_why_and_guesses_the_flag(text, reason, flag):
    derived = derive(text)
    assert reason in derived.doubt
    assert derived.flag == flag


def test_a_library_is_used_by_importing_it():
    assert {"import requests", "from requests import"} <= set(brief("Use httpx instead of requests"))


def test_the_part_that_is_understood_is_checked_and_the_rest_is_named():
    derived = derive("Never run npm. Never push when the tests fail.")
    assert derived.checks == [{"command": "npm", "action": "deny"}]
    assert "when the tests fail" in derived.doubt
    assert derived.flag == "--command 'git push'"


def test_a_text_too_long_to_read_whole_gives_no_checks():
    derived = derive("Never run npm. " + "That is all. " * 100 + "Unless I say otherwise.")
    assert derived.checks == []
    assert "too long" in derived.doubt


@pytest.mark.parametrize(
    ("text", "pairs"),
    [
        ("Run `cargo fmt` before every commit.", [("git commit", "cargo fmt")]),
        ("Before pushing, run npm test.", [("git push", "npm test")]),
        ("Never commit without running `just check` first.", [("git commit", "just check")]),
        ("`tox` must pass before you push or open a PR.", [("git push", "tox"), ("gh pr create", "tox")]),
        ("Don't commit until ruff check has been run.", [("git commit", "ruff check")]),
        ("Run terraform plan before every terraform apply.", [("terraform apply", "terraform plan")]),
        ("Run npm login before npm publish.", []),
        ("Run the tests before committing.", []),
        ("Run `make test` or `make quick` before committing.", []),
        ("If you change Go code, run `go vet` before committing.", []),
        ("Run `make lint` before committing changes to the parser.", []),
        ("Don't run `make lint` before committing.", []),
    ],
)
def test_a_step_that_must_come_first(text, pairs):
    assert [(check["command"], check.get("after")) for check in derive(text).checks] == pairs


@pytest.mark.parametrize(
    ("code", "anywhere"),
    [("any", "@ts-ignore"), ("as any", "TODO"), ("console.log", "# noqa"), ("print()", "api.example.com")],
)
def test_a_comment_may_speak_of_code_but_not_hold_what_is_meant_for_comments(code, anywhere):
    limits = [
        {check.get("only") for check in derive(f"No `{text}` in src/.").checks} for text in (code, anywhere)
    ]
    assert limits == [{"code"}, {None}]
