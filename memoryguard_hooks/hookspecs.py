"""Plugin hooks."""

import pluggy

hookimpl = pluggy.HookimplMarker("memoryguard")
