import subprocess

from memoryguard_hooks.plugins.audit.files import Tree
from memoryguard_hooks.plugins.knowledge.scan import scan
from support import repository


def test_the_library_and_the_audit_ignore_what_git_does(tmp_path):
    root = repository(tmp_path / "walked")
    files = ["a.md", "out/a.md", "out/keep.md", "x/a.md", "x/b.md", "x/y/b.md", "z/keep/a.md", "z/b.md"]
    for name in files:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).touch()
    (root / ".gitignore").write_text("\ufeffout/\r\n!keep.md\r\n[\r\nb.md\r\nz/*\r\n!z/keep\r\n")
    (root / "x/.gitignore").write_text("/a.md\n!y/b.md\n")
    listed = subprocess.check_output(["git", "ls-files", "-o", "--exclude-standard", "*.md"], cwd=root)
    expected = set(listed.decode().split())
    tree = Tree(root, lambda path, reason: None)
    tree.walk(root)
    assert expected == {"a.md", "x/y/b.md", "z/keep/a.md"}
    assert set(scan(str(root), [], str).documents) == expected
    assert {name for name in files if not tree.ignores(root / name)} == expected
