from memoryguard_hooks.hosts.events import Event
from memoryguard_hooks.matching import calls, checks, stating
from memoryguard_hooks.providers.claude import Claude


def stops(check, call, root):
    """`call` is a command line, a patch, or the input of a file tool."""
    event = Event("guard", {}, "s", str(root))
    if isinstance(call, dict):
        event = Claude().tool_call(event, "Edit", call)
    else:
        event = event._replace(**{"patch" if call.startswith("***") else "command": call})
    return checks.breaks(stating.validated(check), calls.read(event, str(root)))
