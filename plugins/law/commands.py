"""`memoryguard law`."""

import click

from memoryguard_hooks import Context, command, show
from memoryguard_hooks.cli.output import table
from memoryguard_hooks.operations.arguments import more_hint
from memoryguard_hooks.storage.tables import Row

_offset_option = click.option("--offset", type=int, default=0, help="Where to go on from.")


def _named(law: Row) -> str:
    version = f", as in force from {law['in_force_from']}" if law["in_force_from"] else ""
    return f"{law['title']} ({law['law_number']}){version}"


@command("add")
@click.argument("path")
def add(context: Context, path: str) -> None:
    """Add the statutes in an e-Gov XML file, or in a folder of them."""
    result = context.call("law_add", path=path)
    lines = [
        f"{law['outcome'].capitalize()}: {_named(law)}. Provisions: {law['provisions']:,}."
        + (f" The version before was of {law['replaced']}." if law.get("replaced") else "")
        for law in result["items"]
    ]
    show(result, *lines, *(f"Skipped: {each['path']}: {each['reason']}" for each in result["skipped"]))


@command("list")
@_offset_option
def list_laws(context: Context, offset: int) -> None:
    """List the statutes."""
    found = context.call("law_list", limit=1000, offset=offset)
    rows = [
        (law["law_id"], law["in_force_from"] or "", law["provisions"], law["law_number"], law["title"])
        for law in found["items"]
    ]
    empty = "No statutes. Add one with `memoryguard law add PATH`."
    show(
        found, table(("Id", "In force from", "Provisions", "Number", "Title"), rows, empty), more_hint(found)
    )


@command("search", free_text=True)
@click.argument("query", nargs=-1, required=True)
@click.option("--law", help="Keep to this statute.")
@click.option("--limit", type=int, help="The most hits to show.")
def search(context: Context, query: tuple[str, ...], law: str | None, limit: int | None) -> None:
    """Find articles by their words, or by a citation."""
    found = context.call("law_search", query=" ".join(query), law=law, limit=limit)
    hits = [
        f"{hit['title']} {hit['article']}{hit['caption']}\n  "
        + hit["text"].removeprefix(hit["caption"]).strip().replace("\n", " ")
        for hit in found["items"]
    ]
    show(found, "\n\n".join(hits) or "No article matches.")


@command("show")
@click.argument("law")
@click.argument("article", nargs=-1)
@_offset_option
def show_law(context: Context, law: str, article: tuple[str, ...], offset: int) -> None:
    """Show an article, or list a statute's articles.

    LAW is a title, a law number or an id. ARTICLE is as 第一条の二, 1-2, 2条1項3号, 附則第1条 or 別表第一.
    """
    found = context.call("law_get", law=law, article=" ".join(article), offset=offset)
    if "items" in found:
        lines = [f"{each['article']}{each['caption']}" for each in found["items"]]
    else:
        lines = [f"{found['headings']} {found['article']}".strip() + "\n", found["text"]]
    show(found, _named(found), *lines, more_hint(found))


@command("remove")
@click.argument("law")
def remove(context: Context, law: str) -> None:
    """Remove a statute. Its file is left alone."""
    removed = context.call("law_remove", law=law)
    show(removed, f"Removed {_named(removed)}.")


law = click.Group(
    "law", [add, list_laws, search, show_law, remove], help="Keep Japanese statutes for agents to look up."
)
