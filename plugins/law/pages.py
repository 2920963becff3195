"""The console's pages for statutes."""

from types import SimpleNamespace
from typing import Any

from memoryguard_hooks import Context
from memoryguard_hooks.storage.tables import Row

from .reading import PAGE_ARTICLES

_PAGE_SIZE = 50


def _laws(context: Context, query: Any) -> Row:
    hits = context.call("law_search", query=query["q"], limit=50)["items"] if query["q"].strip() else None
    laws = context.call("law_list", limit=_PAGE_SIZE, offset=query.number("offset"))
    return {"hits": hits, "laws": laws, "page_size": _PAGE_SIZE}


def _law(context: Context, query: Any) -> Row:
    found = context.call("law_get", law=query["id"], article=query["article"], offset=query.number("offset"))
    return {"found": found, "page_size": PAGE_ARTICLES}


def _add(context: Context, form: Any) -> Row:
    result = context.call("law_add", path=form.full_path("path"))
    details = [f"{law['outcome'].capitalize()}: {law['title']}" for law in result["items"]]
    skipped = [f"Skipped {each['path']}: {each['reason']}" for each in result["skipped"]]
    message = f"Files read: {len(details):,}. Skipped: {len(skipped):,}."
    return {"message": message, "details": [*skipped, *details][:_PAGE_SIZE]}


def _remove(context: Context, form: Any) -> str:
    return f"Removed {context.call('law_remove', law=form['id'])['title']}."


PAGES = [
    SimpleNamespace(
        name="law",
        title="Statutes",
        template="law/laws.html",
        view=_laws,
        actions={"add": _add, "remove": _remove},
        order=96,
        commands={"law (?:add PATH|list)": "Statutes"},
    ),
    SimpleNamespace(name="law/text", title="Statute", template="law/text.html", view=_law),
]
