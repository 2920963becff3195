"""The `memoryguard` command."""

import atexit
import gc
import sys


def main() -> None:
    gc.set_threshold(50_000)  # Imports make many objects and no garbage.
    atexit.register(gc.freeze)  # Nor is collecting them on the way out of any use.
    # Hosts wait on the server's start, so it skips the command line's imports.
    if sys.argv[1:] == ["mcp"]:
        from .mcp.stdio import serve

        serve()
    elif len(sys.argv) == 4 and sys.argv[1:3] == ["mcp", "--profile"]:
        from .mcp.stdio import serve_profile

        serve_profile(sys.argv[3])
    else:
        from .cli.main import run

        gc.freeze()  # Or the plugins' imports would set off a collection of these.
        run()


if __name__ == "__main__":
    main()
