"""The hook's entry point: `memoryguard-hook DATA_DIRECTORY PROVIDER EVENT`, with the payload on stdin."""

import gc


def main() -> None:
    # The process ends long before a collection would pay, and the imports alone would set off seven.
    gc.disable()
    from .answering import answer

    answer()
