"""Looking after the data directory. None of these migrates a file, but for the upgrade."""

import os

from ..memory.context import Context
from ..storage.tables import Row
from ..text.tilde import with_home
from .catalog import operation


@operation("storage", words="database integrity corrupt 存储 数据库 检查 完整性")
def storage_audit(context: Context, *, thorough: bool = True) -> Row:
    """Check each database's integrity, references and schema. thorough: compare indexes with rows too."""
    from ..maintenance.checks import audit

    return audit(context, thorough=thorough)


@operation("storage", operator=True, words="disk space size 存储 空间 大小")
def storage_report(context: Context) -> Row:
    """Say what the data directory holds, and how much of it compacting would free."""
    from ..maintenance.care import report

    return report(context)


@operation("storage", changes=True, operator=True, words="clean 存储 清理")
def storage_sweep(context: Context, *, apply: bool = False) -> Row:
    """Count what has expired or was left over. With apply, take a backup and remove it."""
    from ..maintenance.care import sweep

    return sweep(context, apply)


@operation("storage", changes=True, operator=True, words="vacuum 存储 压缩")
def storage_compact(context: Context, *, apply: bool = False) -> Row:
    """Say how much free space each database holds. With apply, take a backup and give it back."""
    from ..maintenance.care import compact

    return compact(context, apply)


@operation("storage", changes=True, operator=True, words="migrate 升级 迁移")
def storage_upgrade(context: Context, *, preview: bool = False) -> Row:
    """Bring every database to this release's format, after a backup."""
    from ..maintenance.care import upgrade

    return upgrade(context, preview)


@operation("storage", changes=True, operator=True, words="backup corrupt 备份 恢复 损坏")
def storage_restore(context: Context) -> Row:
    """Replace a damaged or lost store with its best backup, or merge into a sound one what it lacks."""
    from ..maintenance.recovery import restore

    return restore(context)


@operation("storage", changes=True, operator=True, words="empty corrupt lost 损坏 重新")
def storage_start_anew(context: Context) -> Row:
    """Put an empty store in a damaged or lost one's place. The old file and its backups are kept."""
    from ..maintenance.recovery import start_anew

    return start_anew(context)


@operation("storage", operator=True, words="archive copy 备份")
def backup_create(context: Context, *, path: str) -> Row:
    """Write an owner-only ZIP archive of everything that cannot be rebuilt. It holds no grant."""
    from ..maintenance.bundle import write

    return write(context, os.path.realpath(with_home(path)))


@operation("storage", changes=True, operator=True, words="archive 备份 恢复")
def backup_restore(
    context: Context, *, path: str, replace: tuple[str, ...] = (), preview: bool = False
) -> Row:
    """Bring in what a backup holds and is lacking here. The parts in replace take the place of those here."""
    from ..maintenance.restoring import restore

    return restore(context, os.path.abspath(with_home(path)), replace, preview)
