"""A note comes at its file, command or error, and not at one that only looks like it."""

import subprocess
import sys

import pytest

from memoryguard_hooks.hosts.events import Event, FileWrite
from memoryguard_hooks.matching.calls import read
from memoryguard_hooks.matching.cues.finding import triggers, validated
from memoryguard_hooks.matching.cues.firing import strength
from memoryguard_hooks.matching.cues.moment import Moment
from memoryguard_hooks.system.errors import MemoryGuardError
from support import Host

PROTO = "Run `make proto` after changing a .proto file."


@pytest.fixture
def at(tmp_path):
    def moment(command="", reads=(), output="", **fields):
        event = Event("guard", {}, "", str(tmp_path), command=command, **fields)
        return Moment(read(event, str(tmp_path)), reads, output)

    return moment


def best(found, moment):
    return max((strength(each, moment) for each in found), default=0)


@pytest.mark.parametrize(
    ("note", "due", "near"),
    [
        (PROTO, "api/v1/user.proto", "api/proto.go"),
        ("lib/api/client.ts is generated.", "web/lib/api/client.ts", "lib/db/client.ts"),
        ("Python files under scripts/ must work on 3.8.", "scripts/a/b.py", "scripts/b.sh"),
        ("In the shipping code, weights are grams.", "src/shipping/rate.py", "src/membership/rate.py"),
        ("Celery tasks must be idempotent.", "orders/tasks.py", "orders/celery.py"),
        ("Email templates need inline CSS.", "templates/email/a.html", "templates/admin/a.html"),
        ("InvoiceBuilder rounds once.", "lib/invoice_builder.rb", "lib/invoice.rb"),
        ("Docs are in British English.", "docs/a.md", "src/doc_parser.py"),
        ("Never edit package.json by hand.", "web/package.json", "node_modules/a/package.json"),
        ("Never edit package.json by hand.", "package.json", "../other/package.json"),
        ("Billing: money is integer cents.", "src/billing/tax.py", "src/search/billing_hint.py"),
        ("Terraform: tag every resource.", "infra/rds.tf", "infra/terraform.md"),
        ("Never use console.log in the billing code.", "src/billing/a.ts", "src/console/a.ts"),
        ("Tests must not sleep.", "spec/a_spec.rb", "lib/sleep.rb"),
        ("Views under App/Features need a preview.", "App/Features/A.swift", "App/Core/A.swift"),
        ("Map > Packages (`packages/`): `ui` - the console", "packages/ui/a.ts", "packages/core/a.ts"),
        ("Suites (`test/`): `test/e2e`: slow ones", "test/e2e/a.ts", "test/unit/a.ts"),
        ("Style > TypeScript: Options are in `tsconfig.json`.", "tsconfig.json", "src/a.ts"),
        ("authモジュールではトークンをログに出さない。", "src/auth/token.ts", "src/authors/token.ts"),
    ],
)
def test_a_file_brings_its_note(at, note, due, near):
    assert best(triggers(note), at(reads=[due]))
    assert best(triggers(note), at(writes=(FileWrite(due),)))
    assert not best(triggers(note), at(reads=[near]))


@pytest.mark.parametrize(
    ("command", "is_read"),
    [
        ("cat api/a.proto", True),
        ("cd api && sed -n '1,80p' a.proto", True),
        ("nl -ba api/a.proto | head -n 20", True),
        ("bash -lc 'rg -n message api/a.proto'", True),
        ("grep -e message api/a.proto", True),
        ("echo x >> api/a.proto", True),
        ("ls api/a.proto", False),
        ("rg message api", False),
        ("grep -rn api/a.proto .", False),
        ("rg -g '*.proto' message", False),
        ("find . -name '*.proto'", False),
    ],
)
def test_a_shell_reads_only_the_files_that_it_names(at, tmp_path, command, is_read):
    (tmp_path / "api").mkdir()
    (tmp_path / "api/a.proto").touch()
    assert bool(best(triggers(PROTO), at(command))) == is_read


@pytest.mark.parametrize(
    ("note", "due", "near"),
    [
        ("`git clean -fdx` also deletes .env.", "git clean -d -f -x", "echo git clean -fdx"),
        ("helm upgrade hangs without the VPN.", "cd k8s; helm upgrade a .", "helm list"),
        ("Run go test with -race.", "go test ./...", "go test -race ./..."),
        ("Start it with `PORT=4000 npm run dev`.", "npm run dev", "PORT=4000 npm run dev"),
        ("Never `git push -f`; use `git push --force-with-lease`.", "git push --force", "git push"),
        ("The project is managed with uv.", "pip install rich", "uv pip install rich"),
        ("Before pushing, run `just check`.", "git push", "just check"),
        ("Never commit with `--no-verify`.", "git commit --no-verify", "git commit -m x"),
        ("The smoke tests cost money.", "pytest tests/smoke", "ls tests/smoke"),
        ("Seeding wipes the users table.", "npm run db:seed", "git commit -m seed"),
        ("Do not add moment.", "npm i moment@2", "npm i moment-timezone"),
        ("Docker builds are for amd64.", "docker build .", "docker images"),
        ("terraform init is slow.\n\n**How to apply:** wait.", "terraform init", "terraform apply"),
        ("mvn verify needs JDK 17.", "./mvnw -q verify", "./mvnw compile"),
        ("Use ./mvnw, never mvn.", "mvn verify", "./mvnw verify"),
        ("Releases are cut on Monday.", "gh release create v1", "gh release list"),
        ("Never: `git stash`", "git stash", "git status"),
        ("terraform destroy は禁止。", "terraform destroy", "terraform plan"),
        ("提交前先运行 `make lint`。", "git commit -m x", "make lint"),
    ],
)
def test_a_command_brings_its_note(at, note, due, near):
    assert best(triggers(note), at(due))
    assert not best(triggers(note), at(near))


@pytest.mark.parametrize(
    ("note", "due", "near"),
    [
        ("ECONNRESET on port 9200: restart it.", "ECONNRESET 10.0.0.1:9200", "ECONNRESET 10.0.0.1:80"),
        ('If you see `table "<name>" is locked`, wait.', 'Table "a.b" is\n locked', "locked is the table"),
        ("TS2589 comes from zod.", "\x1b[31mTS2589\x1b[0m: too deep", "TS25890 in zod"),
        ("A KeyError for API_KEY means no .env.", "KeyError: 'API_KEY'", "KeyError: 'id'"),
        ("A 403 means the token lapsed.", "403 Forbidden", "test_a.py:403: assert False"),
        ("Gradle runs out of metaspace; stop it.", "OutOfMemoryError: Metaspace", "Run gradle with --info"),
        ("Cypress times out when the mock is down.", "CypressError: Timed out", "Cypress: 1 failing"),
        ("If the daemon socket is missing, start it (`vm start`).", "no daemon socket", "try vm start"),
        ("遇到 “connection reset” 错误时重试。", "read: connection reset by peer", "connection refused"),
    ],
)
def test_an_error_brings_its_note(at, note, due, near):
    log = "collecting ...\n" * 5_000
    assert best(triggers(note), at(output=log + due))
    assert not best(triggers(note), at(output=log + near))


def test_words_far_apart_in_a_log_are_no_symptom(at):
    found = triggers("When the broker complains about a stale lease, restart it.")
    assert best(found, at(output="broker: lease 7 is stale"))
    assert not best(found, at(output=("." * 1_000).join(["broker", "stale", "lease"])))


@pytest.mark.parametrize(
    "note",
    [
        "Keep replies short.",
        "All source is in src/.",
        "Check `git status` and `ls` first.",
        "Make sure that reviewers go through the list, and find a second one.",
        "We serve /api/v1/users from Next.js; see https://example.com/a.md and/or the wiki.",
        "The user prefers short replies.",
        "The team never works on Sunday.",
        "Branching Model: Ask first.",
        "Raise ValueError for bad input.",
    ],
)
def test_everyday_words_are_no_cue(note):
    assert triggers(note) == []


@pytest.mark.parametrize("opening", ["IMPORTANT: ", "Working here > Known traps: ", "Note that ", "FYI, "])
@pytest.mark.parametrize(
    "note", ["Celery tasks must be idempotent.", "kubectl points at production.", "EACCES needs a chown."]
)
def test_a_label_or_an_opening_hides_no_subject(opening, note):
    assert set(triggers(opening + note)) >= set(triggers(note)) != set()


@pytest.mark.parametrize(
    ("error", "output", "fires"),
    [
        ("OutOfMemory", "java.lang.OutOfMemoryError: Metaspace", True),
        ("lock", "deadlock", False),
        ("could not connect", "could not connect to server\n" + "connect: ok\n" * 500, True),
    ],
    ids=["in a longer name", "in another word", "before many like lines"],
)
def test_a_given_error_is_found_by_its_words(at, error, output, fires):
    assert bool(best(triggers("", [], [], [error]), at(output=output))) == fires


def test_a_given_kind_replaces_only_that_kind_and_is_stronger(at):
    note = "Never run `buf push` after changing a .proto file."
    found = triggers(note, ["schemas/"], [], [])
    assert [each.shown for each in found] == ["schemas/", "buf push"]
    assert best(found, at(reads=["schemas/a"])) > best(triggers("See a.proto."), at(reads=["a.proto"]))


def test_a_file_is_stronger_than_its_folder_and_that_than_its_kind(at):
    moment = at(reads=["db/a.sql"])
    file, folder, kind = (best(triggers(f"Mind `{glob}`."), moment) for glob in ("db/a.sql", "db/", "*.sql"))
    assert file > folder > kind > 0


@pytest.mark.parametrize(
    "path", ["db.py", "./src/", "src", "src/db.py::f", "src\\db.py:12", "{root}/src/*.py", "src/*.{{js,py}}"]
)
def test_a_given_path_may_be_written_in_any_way(at, tmp_path, path):
    found = triggers("", [path.format(root=tmp_path)], [], [])
    assert best(found, at(reads=["src/db.py"]))
    assert not best(found, at(reads=["lib/a.py"]))


def test_what_makes_no_sense_is_skipped():
    assert triggers(PROTO, ["", ".", "../a", None, "[a"], ["a && b", "'"], ["?"]) == triggers(PROTO)


@pytest.mark.parametrize(
    ("kind", "text", "remedy"),
    [
        ("command", "make a && make b", "List each"),
        ("command", " ", "Give one"),
        ("command", "*", "Name a program"),
        ("error", "!!", "Give its code"),
        ("error", "x" * 201, "telling part"),
    ],
)
def test_a_bad_trigger_is_refused_with_a_remedy(kind, text, remedy):
    with pytest.raises(MemoryGuardError, match=remedy):
        validated(kind, text)


def test_the_normal_form_is_one_line():
    assert validated("error", " heap out\n of  memory ") == "heap out of memory"
    assert validated("command", " npm   install ") == "npm install"


def test_a_moment_has_no_haystack_for_what_it_lacks(at):
    assert [at("ls").haystack(kind) for kind in ("path", "error")] == ["", ""]
    assert at(reads=["A.py"]).haystack("command") == ""
    assert at(reads=["A.py"]).haystack("path") == "a.py"


def test_a_moment_loads_no_matcher():
    code = "import sys, memoryguard_hooks.matching.cues.moment; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    ours = {
        name.rpartition(".")[2] for name in loaded.split() if name.startswith("memoryguard_hooks.matching.")
    }
    assert ours == {"cues", "moment", "edits"}


@pytest.mark.parametrize(
    ("given", "note", "command", "fires"),
    [
        ("gradle", "Stop the daemon afterwards.", "./gradlew build", True),
        ("./mvnw", "It needs the VPN.", "mvn verify", True),
        ("docker-compose", "It needs the VPN.", "docker compose up", True),
        ("gradle", "Use ./gradlew, not gradle.", "./gradlew build", False),
    ],
)
def test_a_given_program_has_both_its_names_unless_the_note_has_both(user, given, note, command, fires):
    user.write(note, commands=[given])
    assert (note in Host("claude").shell(command).context) == fires


@pytest.mark.parametrize("path", ["app/[id]/page.tsx", "app/[[...slug]]/page.tsx", "pages/[user-id].vue"])
def test_a_given_path_may_have_a_route_in_brackets(user, project, path):
    user.write("It is rendered on the server.", paths=[path])
    assert "on the server" in Host("claude").read(project / path).context


def test_a_path_that_can_never_fire_is_named_and_the_note_is_kept(user):
    saved = user.write("The library needs a rebuild.", paths=["../lib/", "src/"])
    assert "`../lib/` has `..` in it" in saved["reason"]
    assert "regular expression" in user.memory_update(memory_id=saved["memory_id"], paths=["^lib/"])["reason"]
    assert "never" not in user.memory_update(memory_id=saved["memory_id"], paths=["lib/"])["reason"]


COMPS = "Nobody paid for orders on channel 7, which the service counts."


@pytest.mark.parametrize(
    ("path", "comes"),
    [
        ("db/orders.ts", True),
        ("web/Order.test.tsx", True),
        ("db/order_items.ts", False),
        ("orders/types.ts", False),
        ("revenue.ts", False),
        ("service.ts", False),
        ("node_modules/shop/orders.js", False),
    ],
)
def test_a_keyword_that_the_note_uses_names_its_file(at, path, comes):
    found = triggers(COMPS, keywords=["orders", "revenue", "service"])
    assert bool(best(found, at(reads=[path]))) == comes


def test_keywords_given_later_bring_a_note_at_its_file_and_a_preference_still_stands(user, claude, project):
    note = user.write(COMPS)
    user.write("I like the word orders in plain replies.", kind="preference", keywords=["orders"])
    assert "plain replies" in claude.start().context
    assert COMPS not in claude.read(project / "orders.ts").context
    user.memory_update(memory_id=note["memory_id"], keywords=["orders"])
    assert COMPS in claude.read(project / "orders.ts").context
