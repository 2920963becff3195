import random

import pytest

from memoryguard_hooks.matching import shell_writes
from memoryguard_hooks.matching.edits import patch_writes
from memoryguard_hooks.text import shell


@pytest.mark.parametrize(
    ("command", "written"),
    [
        ("echo 'Use tabs.' > /m/a.md", [("/m/a.md", "Use tabs.")]),
        ('echo -e "a\\nb">/m/a.md', [("/m/a.md", "a\nb")]),
        ("printf '%s\\n' one two >> /m/new.md", [("/m/new.md", "one\ntwo\n")]),
        ("echo hi | tee -a /m/a.md >/dev/null", [("/m/a.md", "hi")]),
        ("echo hi >/dev/shm/a.md 2>/dev/tty", [("/dev/shm/a.md", "hi")]),
        ("cat <<-EOF | sudo tee /m/a.md\n\tdon't\n\tEOF\nls", [("/m/a.md", "don't")]),
        ("mkdir -p /m && cd /m && echo hi > a.md", [("/m/a.md", "hi")]),
        ("(cd /m; ls); echo hi > a.md", [("/w/a.md", "hi")]),
        ('D=/m; echo "$D" > "${D}/a b.md"', [("/m/a b.md", None)]),
        ('echo hi > "${NOT_SET:-/m}/a.md"', [("/m/a.md", "hi")]),
        ("cat > /m/a.md <<EOF\n$SECRET\nEOF", [("/m/a.md", None)]),
        ("bash -lc 'echo hi > /m/a.md'", [("/m/a.md", "hi")]),
        ("x=$(date > /m/a.md)", [("/m/a.md", None)]),
        ("echo `date > /m/a.md`", [("/m/a.md", None)]),
        ("if true; then cp a /m/; fi", [("/m/a", None)]),
        ("for f in /m/*.md; do rm -f $f; done", [("/m/*.md", None)]),
        ("dd if=a of=/m/a.md", [("/m/a.md", None)]),
        ("find /m -delete", [("/m", None)]),
        ("sed -i.bak s/a/b/ /m/a.md", [("/m/a.md", None)]),
        ("python3 -c \"open('/m/a.md', 'w').write('x')\"", [("/m/a.md", None)]),
        (
            "apply_patch <<'P'\n*** Begin Patch\n*** Add File: /m/a.md\n+hi\n*** End Patch\nP",
            [("/m/a.md", "hi")],
        ),
        ("cat /m/a.md 2>&1 | grep '>' # > /m/b.md", []),
        ("sed -n 1,5p /m/a.md; find /m -name '*.md'; wc -l < /m/a.md", []),
        ("python3 -c \"print(open('/m/a.md').read())\"", []),
        (
            "python3 -c \"t = open('/m/a.md').read(); open('out.json', 'w').write(t)\"",
            [("/w/out.json", None)],
        ),
        ("python3 -c \"p = '/m/a.md'; open(p, 'w').write('x')\"", [("/m/a.md", None)]),
        ("echo $((1<<2))\necho hi > /m/a.md", [("/m/a.md", "hi")]),
        ("cp /m/a.md .", [("/w/./a.md", None)]),
        ("git commit -m \"$(cat <<'EOF'\nDon't echo x > /m/a.md (ever)\nEOF\n)\"", []),
    ],
)
def test_what_a_command_line_writes(command, written):
    assert [change[:2] for change in shell_writes.writes(shell.parse(command, "/w"))] == written


def test_any_text_can_be_read_as_a_command_or_a_patch():
    pieces = [
        *"'\"\\$`()<>|&;#~\n ={}\0\t",
        "<<",
        "$(",
        "EOF",
        "cd",
        "echo",
        "bash",
        "-c",
        "tee",
        "*** Add File: ",
        "+",
    ]
    rng = random.Random(1)
    for _ in range(3000):
        text = "".join(rng.choices(pieces, k=rng.randrange(25)))
        writes = shell_writes.writes(shell.parse(text, "/w")) + patch_writes(text, "/w")
        assert all(write.path.startswith("/") for write in writes), text
