"""What `law:read` offers.

Text is screened for secrets alone, as documents are: statutes give orders, which pass for injections.
"""

import os
from typing import Annotated

from msgspec import Meta

from memoryguard_hooks import Context, MemoryGuardError, operation
from memoryguard_hooks.governance.screen import mask, secrets_in, without_secrets
from memoryguard_hooks.operations.arguments import Offset, paged
from memoryguard_hooks.storage.tables import Row

from . import citing, finding, store

PAGE_CHARACTERS, PAGE_ARTICLES = 50_000, 200
Name = Annotated[str, Meta(max_length=500)]
_PLACE = ("article", "caption", "headings")
_EXCERPT, _LEAD_IN = 300, 60
_SCREENED_AROUND = 10_000  # More than the longest private key.


@operation("law", grantable=True, words="statute act article japan 法令 法律 条文 検索 搜索")
def law_search(
    context: Context,
    *,
    query: Annotated[str, Meta(min_length=1, max_length=2_000)],
    law: Name = "",
    limit: Annotated[int, Meta(ge=1, le=50)] = 10,
) -> Row:
    """Search the Japanese statutes that the user has added, by Japanese words or a citation such as
    民法709条. law keeps to one statute. Each hit has a law_id and an article for law_get."""
    if not query.strip():
        raise MemoryGuardError("invalid_argument", "The query is empty. Give words or a citation.")
    if not (law or os.path.exists(store.path(context))):
        return {"items": []}
    items = []
    with store.opened(context) as db:
        for row in finding.search(db, query.strip(), store.find(db, law) if law else None, limit):
            if own := store.load(db, row["law_id"]):
                items.append(store.shown(own) | _place(row) | {"text": _excerpt(context, row["text"], query)})
    return {"items": items}


@operation("law", grantable=True, words="statute act article text japan 法令 法律 条文 取得 读取")
def law_get(context: Context, *, law: Name, article: Name | int = "", offset: Offset = 0) -> Row:
    """Read an article of a statute, or without one, list its articles. law is an id, title or law number.
    article is as 第一条の二, 1-2, 2条1項3号, 附則第1条 or 別表第一. For more, pass next_offset as offset."""
    with store.opened(context) as db:
        found = store.find(db, law)
        about = store.shown(found)
        if not str(article).strip():
            listing = f"SELECT {', '.join(_PLACE)} FROM provisions WHERE law_id = ? ORDER BY number"
            rows = db.run(f"{listing} LIMIT ? OFFSET ?", (found["law_id"], PAGE_ARTICLES, offset))
            return about | paged(list(map(dict, rows)), found["provisions"], offset)
        row = finding.cited(db, found["law_id"], citing.parse(str(article)))
    if not row:
        raise MemoryGuardError(
            "article_not_found",
            f"{about['title']} has no such provision. Cite one as 第一条の二, 1-2, 2条1項3号, 附則第1条 or "
            "附則(平成16年法律第76号)第1条, or leave the article out to list them.",
        )
    text, end = without_secrets(context.plugins, row["text"]), offset + PAGE_CHARACTERS
    return about | _place(row) | {"text": text[offset:end], "next_offset": end if end < len(text) else None}


def _place(row: Row) -> Row:
    return {name: row[name] for name in _PLACE}


def _excerpt(context: Context, text: str, query: str) -> str:
    """From a little before the query's first word. A secret that it cuts is found in the text around it."""
    found = [at for word in query.split() if (at := text.find(word)) >= 0]
    start = max(0, min(found, default=0) - _LEAD_IN) if len(text) > _EXCERPT else 0
    before = min(start, _SCREENED_AROUND)
    around, end = text[start - before : start + _EXCERPT + _SCREENED_AROUND], before + _EXCERPT
    secrets = [each for each in secrets_in(context.plugins, around) if each.start < end and each.end > before]
    return "…" * bool(start) + mask(around[:end], secrets, before) + "…" * (len(around) > end)
