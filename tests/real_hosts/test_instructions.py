"""What we take a host to load, against what its model is really sent."""

import pytest

from support import Actor, write_files

NAMES = (
    "AGENTS.md",
    "api/AGENTS.md",
    "web/AGENTS.md",
    "docs/a.md",
    ".cursor/rules/a.mdc",
    ".claude/rules/a.md",
)


@pytest.mark.parametrize(
    ("start", "others"),
    [("", ()), ("api", ()), ("api", ("CLAUDE.md", "CLAUDE.local.md", "api/AGENTS.override.md"))],
)
def test_it_loads_the_files_that_we_say(host, project, start, others):
    files = {name: f"Marker {number} stands here.\n" for number, name in enumerate([*NAMES, *others])}
    write_files(project, files | {"AGENTS.md": files["AGENTS.md"] + "\n@docs/a.md\n"})
    sent = host.run("Look around.", cwd=project / start).sent()[0]
    provider = Actor().context().plugins.provider(host.name)
    ours = {name for name in files if provider.loads(str(project / name), str(project), str(project / start))}
    assert ours == {name for name, text in files.items() if text.strip() in sent}
