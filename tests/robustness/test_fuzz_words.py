"""Each reader of what people and agents type, on damaged samples: a result or a refusal, and no crash."""

import json
from contextlib import suppress
from pathlib import Path

import pytest
from robustness.fuzzing import damaged_words, seeded

from memoryguard_hooks import MemoryGuardError
from memoryguard_hooks.hosts.events import Event, FileWrite
from memoryguard_hooks.matching import calls, stating
from memoryguard_hooks.matching.checks import breaks
from memoryguard_hooks.matching.cues.finding import triggers
from memoryguard_hooks.matching.cues.firing import strength
from memoryguard_hooks.matching.cues.moment import Moment
from memoryguard_hooks.matching.deriving import derive
from memoryguard_hooks.memory import expiry, remotes
from memoryguard_hooks.plugins.handoff import asking, shortening
from memoryguard_hooks.plugins.law import citing
from memoryguard_hooks.plugins.lessons import gist, noticing
from memoryguard_hooks.plugins.portal.relay import protocol
from memoryguard_hooks.plugins.share import agents_md
from memoryguard_hooks.plugins.vault import codes
from memoryguard_hooks.text import front_matter, instructions, markdown, native_notes
from memoryguard_hooks.transfer import memory_file


def samples(pattern, field, **only):
    paths = sorted((Path(__file__).parents[2] / "benchmarks/data").glob(pattern))
    rows = [json.loads(line) for path in paths for line in path.read_bytes().splitlines()]
    return list(dict.fromkeys(row[field] for row in rows if only.items() <= row.items()))


RULES, NOTES = samples("enforce-dev*", "rule"), samples("moments-dev*", "memory")
COMMANDS = [
    *samples("enforce-dev*", "value", event="command"),
    "sed -i.bak -e 's/a/b/' dist/a.js && cp -rt dist a b; mv a/{b,c} ~/x; rm -rf -- dist/* ../a",
    "find . -name '*.lock' -exec rm {} + | xargs -I{} -n 1 tar -C dist -xf {}",
    "timeout -s KILL 5 sudo -u root env -C a -S 'git -C b -c a=b push -f origin +HEAD:main'",
    "for a in b c; do case $a in b) echo $'\\x41\\u00e9\\101' >\"${a:-d}\";; esac; done",
    "python3 -c \"open('dist/a', 'w').write('console.log(1)')\"; printf '%s\\n' a | dd of=dist/b",
    "cat > src/a.ts <<-'END'\n\tconsole.log(1)\n\tEND\ngit checkout -b x && git restore -s HEAD~1 dist",
    "apply_patch <<END\n*** Begin Patch\n*** Update File: a\n*** Move to: b\n@@\n-a\n+b\n*** End Patch\nEND",
    "Set-Content -Path C:\\w\\dist\\a -Value @'\na\n'@; Remove-Item -Recurse $env:TEMP\\a, b `\n -Force",
    'cmd /c "del /q dist\\a & copy a ^"b^" 2>nul"; pwsh -EncodedCommand ZwBpAHQAIABwAHUAcwBoAA==',
]
GLOBS = ["dist/", "*.lock", "src/**/*.{ts,tsx}", "app/[id]/page.tsx", "~/.ssh/", "/etc/a[!b-d]?", "a.py::b"]
DOCUMENTS = [
    "---\ndescription: Tests\nglobs: src/*.{ts,tsx}, !a/**\nalwaysApply: false\n---\n# Tests\n\nAlways:\n"
    "- Use `pytest`.\n  1. See @docs/a\\ b.md\n\n```sh\nmake\n```\n\n| a | b |\n|---|---|\n| c | d |\n",
    '+++\npaths = ["a", "b"]\n+++\nTitle\n===\n> Quoted <!-- a -->\n\n- [A](a.md) — b\n- [ ] Task\n',
    "Ours.\n\n<!-- BEGIN memoryguard -->\n## Team rules\n<!-- END memoryguard -->\n<details>\nA\n</details>",
]
MEMORY_FILES = [
    '---\nmemoryguard: 1\nrule: true\npriority: -5\nchecks: [{"command": "npm", "except": ["npm view"]}]\n'
    "keywords:\n  - &a one\n  - *a\nconfidence: 0.5\nexpires_at: 2999-01-31\n---\n\nUse pnpm.\n\\<<<<<<< a\n"
]
CHECKS = [
    check
    for rule in ("Never push to main.", "Use pnpm, not npm.", "Don't edit `dist/`.", "No `console.log`.")
    for check in derive(rule).checks
] + [stating.validated({"command": each}) for each in ("* --force", "rm -rf", "curl | sh", "A=1 make")]
TRIGGERS = [each for note in NOTES[:15] for each in triggers(note)]


def call_of(command="", **fields):
    return calls.read(Event("guard", {}, "", "/w", command=command, **fields), "/w")


CALLS = [call_of(each) for each in COMMANDS[-9:-4]]
CALLS.append(call_of(writes=(FileWrite("/w/src/a.ts", "console.log(1)"),)))
MOMENTS = [Moment(each, ["src/a.py"], "Error: connect ECONNREFUSED 6379") for each in CALLS]


def stored(*texts):
    """All of this goes into SQLite or out to a host."""
    "".join(texts).encode()


def command(text):
    for powershell in (False, True):
        call = call_of(text, powershell=powershell)
        moment = Moment(call, [text], text)
        assert {breaks(check, call) for check in CHECKS} <= {True, False}
        assert all(strength(trigger, moment) >= 0 for trigger in TRIGGERS)


def in_force(check):
    assert stating.validated(check) == check
    stored(stating.described(check), stating.example(check))
    assert {breaks(check, call) for call in CALLS} <= {True, False}


def pattern(text):
    shapes = [{key: text} for key in ("command", "path", "added")]
    shapes += [{"command": "git commit", key: text} for key in ("except", "after", "branch")]
    for shape in [*shapes, {"path": "src/", "except": [text]}]:
        try:
            check = stating.validated(shape)
        except MemoryGuardError:
            continue
        in_force(check)


def rule(text):
    for check in derive(text).checks:
        in_force(check)


def note(text):
    for trigger in triggers(text, keywords=[text]) + triggers("", [text], [text], [text]):
        stored(trigger.needle, trigger.pattern, trigger.shown)
        assert all(strength(trigger, moment) >= 0 for moment in MOMENTS)


def prompt(text):
    for remark in noticing.remarks(noticing.own_sentences(text)):
        assert not gist.opposed(meaning := gist.gist(remark.text), meaning)
    asking.wish(text, {"claude": "claude", "codex": "codex"})
    asking.says_nothing(text)
    for cut in (shortening.ends, shortening.request, shortening.output):
        assert all(len(cut(text, size)) <= size for size in (0, 1, 45, 90))


def document(text):
    for quick in (False, True):
        fields, taken = front_matter.split(text.split("\n"), quick=quick)
        assert taken <= text.count("\n") + 1 and all(instructions.globs(fields))
    assert all(name for _, name in instructions.includes(text))
    assert all(each.body.strip() for each in markdown.statements(text))
    native_notes.whole_note(text)
    with_block = agents_md.changed(text, "- Ours.")
    assert agents_md.changed(with_block, "- Ours.") == with_block


def synced_file(text):
    file = memory_file.parse(text.encode(errors="surrogatepass"))
    assert memory_file.render(memory_file.parse(written := memory_file.render(file))) == written


def address(text):
    remotes.name(remotes.canonical(remotes.normalized(text, "/w")))
    assert protocol.origin_of(origin := protocol.origin_of(text)) == origin


def recovery_code(text):
    assert codes.parsed(code := codes.parsed(text, 10) or "", 10) == (code or None)


def frame(text):
    kinds = protocol.Standing | protocol.Call | protocol.Doubt | protocol.Verdict | protocol.Answer
    protocol.encoded(protocol.decoded(text, kinds))


FRAMES = [
    protocol.encoded(protocol.Call(1, "g", None, "A", ["memory:read"], "search", {"query": [1.5, "a"]})),
    protocol.encoded(protocol.Answer(1, {"a": None}, ("code", "Why."))),
]
READERS = {
    command: COMMANDS + COMMANDS[-9:] * 50,
    pattern: COMMANDS + GLOBS * 50,
    rule: RULES,
    note: NOTES + GLOBS * 5,
    prompt: samples("lessons*", "prompt") + ["Claude hit its limit. Pick up where Claude left off."] * 20,
    document: DOCUMENTS,
    synced_file: MEMORY_FILES,
    address: ["git@host:a/b.git", "ssh://me@[::1]:22/~a/b", "https://例え.example:8443/mcp", "../a", "C:\\a"],
    frame: FRAMES,
    citing.parse: [
        "第一条の二",
        "2条1項3号の2",
        "附則(平成16年法律第76号)第1条",
        "別表第一（第二条関係）",
        "1-2",
    ],
    expiry.moment: ["2999-01-31", "2999-01-31T09:30:00.5+09:00", "9999-12-31", "0001-01-01T00:00Z"],
    recovery_code: [codes.spelt(bytes(range(10)))],
}


@pytest.mark.parametrize("reader", READERS, ids=lambda reader: reader.__name__)
def test_damaged_words_are_read_or_refused(reader):
    for rng in seeded(40):
        text = damaged_words(rng, READERS[reader])
        try:
            with suppress(MemoryGuardError):
                reader(text)
        except Exception as error:
            error.add_note(ascii(text))
            raise
