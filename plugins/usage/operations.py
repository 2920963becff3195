"""The usage operations."""

from typing import Annotated

from msgspec import Meta

from memoryguard_hooks import Context, operation
from memoryguard_hooks.storage.tables import Row

from .meter import MEASURE, Meter
from .report import report


@operation("usage", operator=True, words="tokens cost statistics 用量 令牌 统计")
def usage_report(
    context: Context,
    *,
    days: Annotated[int, Meta(ge=1, le=3660)] = 30,
    provider: str | None = None,
    project: str | None = None,
) -> Row:
    """Give measured tokens by host, project and local day, with their coverage, and our estimated share."""
    with Meter(context) as meter:
        with meter.db.impatient():
            meter.catch_up()
        project = None if project == "all" else project
        return report(meter, days, provider or None, project or None) | {"on": context.settings[MEASURE]}


@operation("usage", changes=True, operator=True, words="tokens backfill transcripts 用量 导入")
def usage_import(
    context: Context,
    *,
    provider: str | None = None,
    paths: list[str] | None = None,
    folder: str = "",
    background: bool = False,
) -> Row:
    """Count the replies that are new in the hosts' transcripts, or in one provider's at `paths`."""
    with Meter(context) as meter:
        files = [file for file in meter.files(provider, paths or ()) if file[0].measures_usage]
        if background:
            arguments = {"provider": provider, "paths": paths, "folder": folder}
            return {"task": context.tasks.start(context, "usage_import", arguments, "usage")}
        return meter.take_in(files, folder)
