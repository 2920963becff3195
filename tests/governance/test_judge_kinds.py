import pytest

from memoryguard_hooks.governance.judge import classify


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("The user prefers short answers.", "preference"),
        ("Never commit generated files.", "preference"),
        ("Keep commits under 200 changed lines.", "preference"),
        ("本番への直接接続は禁止。", "preference"),
        ("Log level is INFO in production.", "fact"),
        ("Old logs are moved to cold storage.", "fact"),
        ("缓存有效期是 5 分钟。", "fact"),
        ("", "fact"),
        ("The goal for Q2 is offline mode.", "project"),
        ("To reset the database, run `make reset`.", "procedure"),
        ("Yesterday we debugged a deadlock in the importer.", "episode"),
        ("We switched from npm to pnpm.", "correction"),
        ("訂正：上限は20件。", "correction"),
    ],
)
def test_kind(text, kind):
    assert classify(text)[0] == kind


def test_the_reason_quotes_the_evidence():
    assert "no longer" in classify("We no longer use Redis.")[1]
