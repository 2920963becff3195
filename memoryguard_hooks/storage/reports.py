"""The folder of reports. One may quote anything and can be made again, so every erasure deletes them."""

from pathlib import Path


def folder(home: str) -> Path:
    return Path(home, "reports")


def discard(home: str, *, keep: int = 0, apply: bool = True) -> int:
    """Delete all but the newest `keep`, and return how many that is."""
    old = sorted(folder(home).glob("*.html"), key=lambda report: -report.stat().st_mtime)[keep:]
    for report in old if apply else []:
        report.unlink(missing_ok=True)
    return len(old)
