import random
import re

import pytest
from matching_support import stops

OLD = "import x\nprint(1)\nlog(2)\n"


def write(text, path="a.py"):
    return {"file_path": path, "content": text}


def edit(*pairs):
    return {"file_path": "a.py", "edits": [{"old_string": old, "new_string": new} for old, new in pairs]}


def test_only_a_call_that_adds_the_text_is_stopped(tmp_path):
    (tmp_path / "a.py").write_text(OLD)
    stopped = [
        write(OLD + "print(3)"),
        write("print()", "new.py"),
        edit(("log", "print")),
        edit(("x", "y"), ("log(2)", "print(2)")),
        {"file_path": "gone.py", "old_string": "a", "new_string": "print(a)"},
        "*** Begin Patch\n*** Update File: a.py\n@@\n print(1)\n+print(2)\n*** End Patch",
        "*** Begin Patch\n*** Update File: a.txt\n*** Move to: b.py\n+print(2)\n*** End Patch",
        "echo 'print(3)' >> a.py",
        'echo "print($X)" | tee -a a.py',
        "cat > b.py <<E\nprint($X)\nE",
        "printf '%s%s' 'print(' ')' > b.py",
        "sed -i 's/log(/print(/' a.py",
        "sed -i '2a print(3)' a.py",
        "perl -pi -e 's|^|print\\(0\\)\\n|' a.py",
    ]
    passed = [
        write(OLD + "pprint(3)"),
        write("print(2)"),
        write("print(3)", "a.md"),
        write("print(3)", "/tmp/a.py"),
        write("print(3)", "scripts/a.py"),
        edit(("print(1)", "print(10)")),
        edit(("print(1)", ""), ("log", "print")),
        "*** Begin Patch\n*** Update File: a.py\n@@\n print(1)\n-log(2)\n+log(3)\n*** End Patch",
        "sed -i '/print(/d' a.py",
        "sed -i 's/print(/log(/' a.py",
        "sed -i 's/print(1)/print(2)/' a.py",
        "grep 'print(' a.py > b.py",
        "python -c 'print(1)' > b.py",
        "echo 'print(3)'; touch a.py",
    ]
    check = {"added": "print(", "path": "*.py", "except": ["scripts/"]}
    assert [call for call in stopped + passed if stops(check, call, tmp_path)] == stopped


@pytest.mark.parametrize(
    ("text", "holds", "lacks"),
    [
        ("any", "let a: any;", "company anyone"),
        (".only(", "it.only(", "only("),
        ("from * import \\*", "from a.b import *", "from a import b"),
        ("except*: pass", "except E: pass", "except E:\n    pass"),
        ("TODO", "これはTODOです", "TODOS"),
        ("a.b", "a.b", "axb"),
        ("eval(", "x = eval(a)", "model.eval()"),
        ("sleep(", "time.sleep(1)", "asleep(1)"),
    ],
)
def test_a_text_is_literal_and_whole(text, holds, lacks, tmp_path):
    assert stops({"added": text}, write(holds), tmp_path) and not stops(
        {"added": text}, write(lacks), tmp_path
    )


def test_a_text_is_found_where_a_regular_expression_finds_it(tmp_path):
    rng = random.Random(1)
    for _ in range(2000):
        text = "*".join("".join(rng.choices("ab(", k=rng.randint(1, 2))) for _ in range(rng.randint(1, 3)))
        content = "".join(rng.choices("ab( \n", k=rng.randrange(14)))
        sought = (
            r"\b" * text[0].isalpha()
            + ".*".join(map(re.escape, text.split("*")))
            + r"\b" * text[-1].isalpha()
        )
        assert stops({"added": text}, write(content), tmp_path) == bool(re.search(sought, content)), (
            text,
            content,
        )


@pytest.mark.parametrize(
    ("path", "content", "is_stopped"),
    [
        ("a.ts", "f(); // such as any other", False),
        ("a.tsx", "{/*\n * as any\n */}", False),
        ("a.py", "x = 1  # it's as any other", False),
        ("a.sql", "-- as any", False),
        ("a.ts", "/* why */ x as any // why", True),
        ("a.ts", "get('a //b', `c /*`) as any", True),
        ("a.ts", "this.#x as any", True),
        ("a.py", "a // b as any", True),
        ("a.unknown", "// as any", True),
    ],
)
def test_code_does_not_count_in_a_comment(path, content, is_stopped, tmp_path):
    assert stops({"added": "as any", "only": "code"}, write(content, path), tmp_path) == is_stopped
    assert stops({"added": "as any"}, write(content, path), tmp_path)


def test_taking_code_out_of_a_comment_adds_it(tmp_path):
    (tmp_path / "a.py").write_text("# print(1)\n")
    assert stops({"added": "print(", "only": "code"}, edit(("# ", "")), tmp_path)
