import pytest

from memoryguard_hooks.governance.judge import compare


def pairs(table):
    return pytest.mark.parametrize(
        ("old", "new"), [row.strip().split(" | ") for row in table.strip().split("\n")]
    )


@pairs("""
    Use pnpm for installs. | use pnpm for installs
    Links expire after 24 hours. | A link is valid for one day.
    Uploads are capped at 5 MB. | Max upload size: 5MB.
    Mail is caught by Mailpit. | Mailpit catches mail.
    Don't use `eval`. | `eval` is forbidden.
    Run lint before committing. | Before you commit, run lint.
    Merging requires a review. | Never merge without a review.
    ポートは8080。 | ポートは８０８０です。
    不要修改生成的代码。 | 生成的代码禁止修改。
""")
def test_a_rewording_is_a_duplicate(old, new):
    assert compare(old, new).relation == "duplicate"


@pairs("""
    port 8080 | port 9090
    Use Python 3.10. | Use Python 3.1.
    The offset is -5. | The offset is 5.
    The limit is 10 Mb. | The limit is 10 MB.
    The fee is $5. | The fee is €5.
    Deploy at 9am. | Deploy at 9pm.
    Alert when x >= 5. | Alert when x > 5.
    The core is written in C++. | The core is written in C#.
    Pass -v to the linter. | Pass -V to the linter.
    Run `make test`. | Run `make tests`.
    Import from ./utils | Import from ../utils
    Separate fields with , | Separate fields with ;
    The Stripe key is [masked api key]. | The Twilio key is [masked api key].
    Copy backups to S3. | Copy backups from S3.
    Round prices up. | Round prices down.
    金额向上取整。 | 金额向下取整。
    Tests and lint must pass. | Tests or lint must pass.
    You must squash commits. | You may squash commits.
    You must not squash commits. | You need not squash commits.
    Only admins can edit posts. | Admins can only edit posts.
    Never store tokens. | Never send tokens.
    Never use the replica. | Never write to the replica.
    Follow plan A. | Follow plan B.
    Admins can delete comments. | Admins can delete old comments.
    Backups run nightly. | Nightly backups are encrypted.
    The API key is required. | The API key is required in the header.
    API on 8000, web on 3000. | Web on 8000, API on 3000.
    Points are latitude, longitude. | Points are longitude, latitude.
    Alice reviews Bob. | Alice is reviewed by Bob.
    Don't log emails; log phones. | Log emails; don't log phones.
    Prefer folder over directory in docs. | Prefer directory over folder in docs.
    The port is 8080. | Is the port 8080?
""")
def test_a_small_difference_in_meaning_keeps_both(old, new):
    assert compare(old, new).relation in ("new", "conflict")
    assert compare(new, old).relation in ("new", "conflict")


@pairs("""
    Use npm for installs. | We switched from npm to pnpm.
    Tokens last 60 minutes. | Actually, tokens last 15 minutes.
    Unit tests use Jest. | Jest is gone.
    Ana owns billing. | Bo owns billing now.
    Coupons can't be combined. | Coupons can now be combined.
    上限は10MB。 | 上限を20MBに引き上げた。
    消息队列用 Kafka。 | 消息队列改用 Pulsar。
""")
def test_an_update_aimed_at_the_old_text_is_a_correction(old, new):
    assert compare(old, new).relation == "correction"


@pairs("""
    Production uses MySQL. | Staging switched from MySQL to Postgres.
    Tokens last 60 minutes. | Refresh tokens now last 30 days.
    Login supports Google. | Login now also supports GitHub.
    We use npm. | We haven't switched from npm to pnpm.
    We use npm. | Should we switch from npm to pnpm?
    We use npm. | If we switched from npm to pnpm, installs get faster.
    We moved from Jest to Vitest. | Jest is gone.
    Logs are kept in Loki. | Logs are moved to S3.
    Meetings are on Zoom. | Zoom recordings are no longer kept.
""")
def test_an_update_about_something_else_retires_nothing(old, new):
    assert compare(old, new).relation in ("new", "conflict")


@pairs("""
    The API runs on 8000. The web app runs on 5173. | The API now runs on 8001.
    The API uses port 8000 and Postgres 16. | The API now uses port 8001.
    We use Jest for unit tests and Playwright for e2e. | We dropped Jest.
""")
def test_a_short_correction_does_not_retire_other_facts(old, new):
    verdict = compare(old, new)
    assert verdict.relation == "conflict" or verdict.close


@pairs("""
    The pool size is 20. | Pool size: 50.
    Telemetry is enabled. | Telemetry is turned off.
    Indent with tabs. | Indent with spaces.
    Lint runs before the tests. | Lint runs after the tests.
    The scheduler calls the worker. | The worker calls the scheduler.
    セミコロンは付ける。 | セミコロンは付けない。
    先更新数据库，再删除缓存。 | 先删除缓存，再更新数据库。
""")
def test_incompatible_statements_conflict(old, new):
    assert compare(old, new).relation == "conflict"


@pairs("""
    Staging listens on 5433. | Production listens on 5432.
    Topics have 12 partitions. | Topics have 3 replicas.
    The app supports French. | The app supports German.
    Never log emails. | Never log phone numbers.
    Sessions last 30 days. | Admin sessions last an hour.
    订单表按月分区。 | 日志表按天分区。
""")
def test_sibling_facts_are_new(old, new):
    assert compare(old, new).relation == "new"


def test_only_a_related_pair_is_a_close_call():
    old = "The audit table is append-only."
    assert compare(old, "Nobody may rewrite rows of the audit table.").close
    assert not compare(old, "Icons come from the design system.").close


def test_the_reason_quotes_what_differs():
    reason = compare("The pool size is 20.", "The pool size is 50.").reason
    assert '"20"' in reason
    assert '"50"' in reason


def test_entries_of_one_list_do_not_dispute_each_other_but_two_values_of_one_entry_do():
    lead = "Git: **Allowed commit types:**"
    assert compare(f"{lead} `ci`: CI changes", f"{lead} `docs`: Documentation changes").relation == "new"
    assert compare("Database: Pool size: 20", "Database: Pool size: 50").relation == "conflict"
