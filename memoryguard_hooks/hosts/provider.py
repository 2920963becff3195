"""What a host's plugin supplies: where its files are, what goes in them, and how it talks to hooks."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable

from ..system.hints import TYPE_CHECKING, Any, NamedTuple
from .wrappers import unwrapped

if TYPE_CHECKING:
    from .events import CallOrigin, Event, EventKind, Reply, Watcher
    from .marketplace import Listing
    from .setup import Setup
    from .steps import StepReader
    from .transcripts import RowReader
    from .wants import ConfigFile

# Takes a transcript's path, a line's offset, the line, and a JSON object in which it may keep notes. Gives
# each text that the line puts into the context, or the offset from which the earlier lines have left it.
ContextReader = Callable[[str, int, bytes, dict[str, Any]], Iterable[str | int]]
# What it may raise at a line, which then says nothing.
UNREADABLE_ROW = (LookupError, TypeError, AttributeError, ValueError, RecursionError, OSError)


class NativePlace(NamedTuple):
    """The Markdown file of memories that a host loads. With `folder`, it only lists the notes kept there."""

    file: str
    folder: str = ""
    head: str = ""  # The line that `file` must start with, if any.


class Provider:
    """Subclass this and return an instance from `memoryguard_providers`.

    A hook process imports the module, so keep its top-level imports light.
    """

    name: str
    title: str
    # Its command, by which a host that has not yet made its folder is found.
    executable = ""
    # The variable that moves its config folder, and where that is otherwise, as "~/.name". With these, each
    # folder is a profile that is set up on its own.
    folder_variable = ""
    usual_folder = ""
    # The variable with which a user has it keep `folder_variable` from hooks and servers.
    hiding_variable = ""
    # Patterns for a setting in its `switch_files` that turns us off, and for one that we need. An agent may
    # not add the first, nor take the second out.
    off_switch = on_switch = ""
    # The first release that can run us, and the last that is known to ignore its fail-closed option.
    oldest_version: tuple[int, ...] = ()
    fails_open_until: tuple[int, ...] = ()
    # What it cannot do, in sentences for `hooks status`.
    limits: tuple[str, ...] = ()
    # Whether it denies a call when our hook crashes or hangs. If not, it is a fallback, never `operational`.
    fails_closed = False
    # Whether a hook can have it ask the user about a call. If not, the agent is told to ask.
    asks_user = False
    # Whether it shows a hook's notice to the user. If not, the model is asked to pass it on.
    shows_notices = True
    # Whether text from a "session" hook surely arrives. If not, it goes with the first prompt too.
    reliable_start = True
    # Whether it leaves out a start's text that the context already has. If so, a resume is sent all of it.
    skips_repeats = False
    # Whether text from a "guard" hook arrives. If not, a call's notes go with its "after" or "failed".
    context_at_guard = True
    # Whether its subagents are given the rules.
    reaches_subagents = True
    # Whether every subagent is given the instruction files that it `loads`.
    instructs_subagents = False
    # Whether the redirect rules go by hook, for want of a rules file.
    redirect_by_hook = False
    # Whether on Windows its payloads pass through PowerShell, which misreads all that is not ASCII.
    pipes_through_powershell = False
    # The most that one hook may inject, in UTF-16 units. A full rule pack needs 9,000.
    context_limit = 9_900
    # Whether its transcripts say how many tokens each reply took.
    measures_usage = False
    # How the prompts begin that the host or another agent makes.
    machine_prompts: tuple[str, ...] = ()
    # The tags of the blocks that the host or an editor puts before and after what was typed.
    added_tags: tuple[str, ...] = ()
    # The tag in which the host wraps what was typed, if it does.
    typed_tag = ""

    def config_folder(self) -> str:
        """The host's user-level configuration folder."""
        raise NotImplementedError

    def files(self, setup: Setup) -> list[ConfigFile]:
        """What we want in the host's files."""
        raise NotImplementedError

    def former_files(self, setup: Setup) -> list[ConfigFile]:
        """Files that the host has stopped reading, which removal still takes our parts out of."""
        return []

    def project_files(self, setup: Setup, folder: str) -> list[ConfigFile]:
        """Where a project could hold the same. Repair takes ours out of them, in authorized sources."""
        return []

    def listing(self) -> Listing | None:
        """Its side of the plugin in our marketplace, if that serves it."""
        return None

    def present(self) -> bool:
        import shutil

        return os.path.isdir(self.config_folder()) or bool(self.executable and shutil.which(self.executable))

    def switched_off(self, setup: Setup) -> str:
        """The step that undoes a host setting which keeps us from running, if there is one."""
        return ""

    def switch_files(self, folder: str) -> list[str]:
        """The user's JSON or TOML files that can hold such a setting, and those of a project's folder."""
        return []

    def consent_step(self, setup: Setup) -> str:
        """The step that only the user may take before the host runs our hooks, if it is still to do."""
        return ""

    def decode(self, kind: EventKind, payload: dict[str, Any]) -> Event | None:
        """The event in a payload, or None if it is not for us. Raise ValueError if it makes no sense."""
        return None

    def typed(self, prompt: str) -> str:
        """What a person typed of a prompt or a transcript's turn, or "" if none of it."""
        words = unwrapped(prompt, self.added_tags, self.typed_tag)
        return "" if words.startswith(self.machine_prompts) else words

    def has_failed(self, event: Event) -> bool:
        """For a host that fires "failed" after every command. It is asked only if the output matters."""
        return True

    def watcher(self, event: Event) -> Watcher:
        """How the user can be told something at this event, for hosts with several interfaces."""
        return "host" if self.shows_notices else "chat"

    def objected(self, event: Event) -> bool:
        """Whether the user interrupted, or refused a call, in the turn before a prompt or up to a stop."""
        return False

    def encode(self, kind: EventKind, reply: Reply) -> dict[str, Any] | None:
        """The JSON object to print, or None to print nothing."""
        return None

    def sample_payload(self, kind: EventKind, folder: str) -> dict[str, Any]:
        """A harmless payload with which `doctor` tries the installed hook."""
        return {}

    def native_memory(self, event: Event) -> list[str]:
        """Paths at or under which the host keeps its own memory. `*` stands for one whole name."""
        return []

    def native_notes(self) -> dict[str, str | None]:
        """The Markdown files or folders that `--take-over` imports, each with its project's folder.

        "" means every project, and None that the project cannot be told.
        """
        return {}

    def native_lines(self, text: str) -> list[tuple[str | None, str]]:
        """For such a file with several projects' notes: each line's folder, and what to read in its place."""
        return []

    def loads(self, path: str, root: str, folder: str) -> bool:
        """Whether the host gives this instruction file to its model, so that its notes need no recall.

        `root` is the top of the project, or "". `folder` is where the host started. All have links resolved.
        """
        return False

    def native_place(self, folder: str) -> NativePlace | None:
        """Where removal gives back the notes of a project's folder, or with "" those for every project."""
        return None

    def native_step(self, setup: Setup) -> str:
        """The step that switches the host's own memory off, if it is still on."""
        return ""

    def server_folders(self) -> list[str]:
        """Where the MCP server should look for the open project, best first."""
        return [os.getcwd()]

    def call_origin(self, meta: dict[str, Any]) -> CallOrigin | None:
        """What an MCP call's `_meta` says of its origin. Without it, calls are matched by their arguments."""
        return None

    def transcripts(self) -> list[str]:
        """The paths of all its JSON Lines transcripts, for imports."""
        return []

    def transcripts_of(self, event: Event) -> list[str]:
        """Those that a turn ending in this "stop" may have added to, subagents' included."""
        return []

    def transcript_reader(self) -> RowReader | None:
        """The function that says what a row means, or None if the host has no readable transcripts."""
        return None

    def step_reader(self) -> StepReader | None:
        """How to read what the agent did, for a hand-off. Without it, that has only what was said."""
        return None

    def context_transcript(self, event: Event) -> str:
        """The transcript that shows which hooks' texts this event's context holds, or "" if none does."""
        return ""

    def context_reader(self) -> ContextReader:
        """The function that reads it."""
        raise NotImplementedError

    def may_be_subagents(self, event: Event) -> bool:
        """Whether a start that names no subagent could follow the compaction of one."""
        return False

    def carries(self, kind: EventKind, text: str) -> bool:
        """Whether a text within `context_limit` arrives whole, for a host with a lower cap at some events."""
        return True

    def said(self, event: Event) -> str:
        """For a host without transcripts: the prompt of a "prompt" event, or the reply of a "stop"."""
        return ""
