"""The Rules page's editor for a rule's checks, and its box to try a call."""

from itertools import zip_longest

from memoryguard_hooks import Context, MemoryGuardError
from memoryguard_hooks.storage.tables import Row

from .fields import Fields
from .shared import check_details, done

# A row's `kind` is the check's key, and what it is limited to.
KINDS = [
    ("command", "Running the command"),
    ("path", "Changing the path"),
    ("path:existing", "Changing existing files in"),
    ("path:delete", "Deleting the path"),
    ("path:new", "Creating files in"),
    ("added", "Adding the text"),
    ("added:code", "Adding, outside comments"),
]
_COLUMNS = ("kind", "text", "where", "first", "except", "action")
_WHERE = {"command": "branch", "added": "path"}


def rows(rule: Row, form: Fields) -> list[Row]:
    """The editor's rows: what was typed if that was refused, or else the rule's checks and a blank one."""
    if form["do"] == "check" and form["id"] == rule["memory_id"]:
        return _typed(form)
    return [*map(_row, rule["checks"]), dict.fromkeys(_COLUMNS, "")]


def _row(check: Row) -> Row:
    key = next(key for key in ("command", "added", "path") if key in check)
    return {
        "kind": f"{key}:{check['only']}" if "only" in check else key,
        "text": check[key],
        "where": check.get(_WHERE.get(key, ""), ""),
        "first": check.get("after", ""),
        "except": "\n".join(check.get("except", [])),
        "action": check["action"],
    }


def _typed(form: Fields) -> list[Row]:
    return [
        dict(zip(_COLUMNS, row, strict=True)) for row in zip_longest(*map(form.all, _COLUMNS), fillvalue="")
    ]


def _check(row: Row) -> Row:
    key, _, only = row["kind"].partition(":")
    if row["where"].strip() and key not in _WHERE:
        raise MemoryGuardError(
            "invalid_argument", "A path takes no branch and no second path. Clear that box."
        )
    check = {
        key: row["text"],
        "action": row["action"],
        "only": only or None,
        "after": row["first"].strip() or None,
    }
    check["except"] = [line for line in row["except"].splitlines() if line.strip()]
    return check | ({_WHERE[key]: row["where"]} if row["where"].strip() else {})


def _enforce(context: Context, form: Fields, **how: object) -> Row:
    seen = {form["id"]: form.revision} if form.revision else None
    result = context.call("rule_enforce", memory_ids=[form["id"]], expected_revisions=seen, **how)
    message = "Saved its checks." if result["changed"] else "Nothing was changed."
    return {**done(message, result), "details": check_details(result["rules"][0])}


def _save(context: Context, form: Fields) -> Row:
    return _enforce(context, form, checks=[_check(row) for row in _typed(form) if row["text"].strip()])


def _derive(context: Context, form: Fields) -> Row:
    return _enforce(context, form, from_words=True)


def _try(context: Context, form: Fields) -> Row:
    call = {"command": form["command"].strip() or None, "path": form["path"].strip() or None}
    return {"show": {"tried": context.call("rule_test", **call, added=form["added"])}}


ACTIONS = {"check": _save, "derive": _derive, "try": _try}
