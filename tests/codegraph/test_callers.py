"""Every caller is listed, as resolved or as possible."""

import json

import pytest
from codegraph_support import build, edges, edit, symbols


def sites(graph, id):
    """Each as path:line, with "~" before a possible one."""
    return {f"{'~' * (not each['resolved'])}{each['path']}:{each['call_line']}" for each in graph.sites([id])}


def test_every_line_counts_however_common_the_name():
    classes = "".join(f"class C{n}:\n    def save(self): ...\n    def get(self): ...\n" for n in range(5))
    uses = """
        import os
        from a import C0, C1
        def use(x, c: C0, other: C1):
            c.save()
            (c
                .save())
            x.save(); x.get()
            other.save(); {}.get(1); os.environ.get("a")
            dict(x).get(1).save()
    """
    graph = build({"a.py": classes, "b.py": uses})
    assert sites(graph, "a.py::C0.save") == {"b.py:4", "b.py:6", "~b.py:7", "~b.py:9"}
    assert sites(graph, "a.py::C0.get") == {"~b.py:7"}


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("a.py", "def f(): ...\ndef g(user=Depends(f)): ..."),
        ("a.py", "def f(): ...\nrows = sorted([], key=f)"),
        ("a.py", "def f(): ...\nTABLE = {'a': f}"),
        ("a.py", "def f(): ...\n@f\ndef g(): ..."),
        ("a.py", "import app\n@app.route('/')\ndef f(): ..."),
        ("a.py", "def f(): ...\nkey = given or f"),
        ("a.py", "def f(): ...\nf.delay(1)"),
        ("a.ts", "function f() {}\nrows.map(f)"),
        ("a.ts", "function f() {}\nconst g = f.bind(null, 1)"),
        ("a.ts", "function f() {}\nrun(given ?? f)"),
        ("a.js", "function f() {}\nrun(quick ? f : null)"),
        ("a.js", "function f() {}\nrun(() => f)"),
        ("a.js", "function f() {}\nconst table = { f }"),
        ("a.tsx", "function f() {}\nconst a = <b onClick={f} />"),
        ("a.go", "package a; func f() {}\nfunc g() { run(f) }"),
        ("a.go", "package a; func f() {}\nfunc g() { hooks.done = f }"),
        ("a.rs", "fn f() {}\nfn g() { run(f); }"),
        ("a.rs", "fn f() {}\nfn g() { Hooks { done: f }; }"),
        ("a.c", "void f() {}\nvoid g() { hooks->done = &f; }"),
        ("a.c", "void f() {}\nvoid g() { atexit(f); }"),
    ],
)
def test_a_function_that_is_handed_on_has_a_caller(path, text):
    assert sites(build({path: text}), f"{path}::f") == {f"{path}:2"}


def test_a_local_of_the_same_name_is_no_use():
    assert sites(build({"a.py": "def f(): ...\ndef g(f): print(f)"}), "a.py::f") == set()


def test_async_with_gives_its_name_a_type():
    text = """
        class A:
            async def __aenter__(self: T) -> T: ...
            def go(self): ...
        async def f():
            async with A() as a: a.go()
    """
    assert sites(build({"a.py": text}), "a.py::A.go") == {"a.py:5"}


def test_with_gives_its_name_a_type():
    text = "class A:\n def __enter__(self): return self\n def go(self): ...\ndef f():\n with A() as a: a.go()"
    assert sites(build({"a.py": text}), "a.py::A.go") == {"a.py:5"}


@pytest.mark.parametrize(
    ("path", "lines"),
    [
        (
            "a.py",
            [
                "class Base:\n def run(self): ...",
                "class Impl(Base):\n def run(self): ...",
                "def use(x: Base): x.run()",
            ],
        ),
        (
            "a.ts",
            [
                "interface Base {\nrun(): void }",
                "class Impl {\nrun() {} }",
                "function use(x: Base) { x.run() }",
            ],
        ),
        (
            "a.go",
            [
                "package a; type Base interface {\nrun() }",
                "type Impl struct{}\nfunc (i Impl) run() {}",
                "func use(x Base) { x.run() }",
            ],
        ),
        (
            "a.rs",
            [
                "trait Base {\nfn run(&self); }",
                "struct Impl;\nimpl Base for Impl { fn run(&self) {} }",
                "fn use_it(x: &dyn Base) { x.run(); }",
            ],
        ),
        (
            "A.java",
            [
                "interface Base {\nvoid run(); }",
                "class Impl implements Base {\npublic void run() {} }",
                "class U { void use(Base x) { x.run(); } }",
            ],
        ),
    ],
)
def test_a_call_of_a_base_may_run_an_override(path, lines):
    graph = build({path: "\n".join(lines) + "\n"})
    base, override = f"{path}::Base.run", f"{path}::Impl.run"
    assert (sites(graph, base), sites(graph, override)) == ({f"{path}:5"}, {f"~{path}:5"})
    [caller] = graph.callers(base)
    assert [each["id"] for each in graph.route(caller["id"], override)] == [caller["id"], base, override]


def test_an_interface_is_used_by_what_implements_it():
    graph = build({"a.ts": "interface Store {}\nclass Disk implements Store {}"})
    assert [(each["name"], each["use"]) for each in graph.callers("a.ts::Store")] == [("Disk", "inherit")]


USE = "import { f } from '%s';\nf()"
PATHS = {"compilerOptions": {"paths": {"@lib/*": ["./libs/shop/src/*"]}}}


@pytest.mark.parametrize(
    ("module", "manifests"),
    [
        ("@lib/f", {"tsconfig.base.json": PATHS, "app/tsconfig.json": {"extends": "../tsconfig.base"}}),
        (
            "@lib/f",
            {"tsconfig.app.json": PATHS, "tsconfig.json": {"references": [{"path": "./tsconfig.app.json"}]}},
        ),
        (
            "src/f",
            {
                "app/tsconfig.json": {"extends": ["./tsconfig.json", "@x/config/base.json"]},
                "tools/package.json": {"name": "@x/config"},
                "tools/base.json": {"compilerOptions": {"baseUrl": "../libs/shop"}},
            },
        ),
        ("@x/store", {"libs/shop/package.json": {"name": "@x/store", "main": "dist/f.js"}}),
        (
            "store/a/f",
            {"libs/shop/package.json": {"name": "store", "exports": {"./a/*": {"import": "./src/*.ts"}}}},
        ),
    ],
)
def test_aliases_and_workspace_packages(module, manifests):
    graph = build({"libs/shop/src/f.ts": "export function f() {}", "app/a.ts": USE % module})
    assert sites(graph, "libs/shop/src/f.ts::f") == {"~app/a.ts:2"}
    edit(graph, {path: json.dumps(value) for path, value in manifests.items()})
    assert sites(graph, "libs/shop/src/f.ts::f") == {"app/a.ts:2"}


def test_a_packages_source_comes_before_the_script_that_loads_its_build():
    files = {"shop/src/index.ts": "export function f() {}", "a.ts": USE % "shop"}
    files["shop/index.js"] = "module.exports = require('./dist/shop.cjs')"
    files["shop/package.json"] = json.dumps({"name": "shop", "main": "index.js", "module": "dist/shop.mjs"})
    assert sites(build(files), "shop/src/index.ts::f") == {"a.ts:2"}


@pytest.mark.parametrize("path", ["A.vue", "A.svelte"])
def test_a_components_scripts_are_read(path):
    text = "<p>é's\n<!-- <script> --></p>\n<script lang='ts' generic=\"T extends A<B>\">\n"
    text += USE % "./f" + "\n</script>\n<style>a {}</style>"
    graph = build({"f.ts": "export function f() {}", path: text, "main.ts": f"import A from './{path}'"})
    assert sites(graph, "f.ts::f") == {f"{path}:5"} and graph.unread() == []
    assert f"main.ts -> {path}" in edges(graph, "import")


def test_generic_call_signatures_need_no_semicolons():
    text = "interface A {\n  <T>(a: T): B<T>\n  <\n    T,\n  >(a: T): T\n  <U>(): U\n}\nfunction after() {}"
    graph = build({"a.ts": text})
    assert "a.ts::after" in symbols(graph) and graph.unread() == []


def test_newer_kotlin_loses_no_function():
    text = """
        fun a(x: Any) = when (x) {
            is String if x != "->" -> 1
            else -> 2
        }
        context(log: Logger)
        fun b() {}
        fun c() {}
    """
    graph = build({"a.kt": text})
    assert set(symbols(graph)) == {"a.kt::a", "a.kt::b", "a.kt::c"} and graph.unread() == []


def test_likely_tests_can_be_run_and_the_nearest_come_first():
    files = {
        "shop.py": "def save_basket(): ...\ndef other(): ...",
        "tests/conftest.py": "from shop import save_basket\ndef test_client(): save_basket()",
        "tests/apps/demo.py": "from shop import save_basket\nsave_basket()",
        "tests/test_a.py": "import shop\ndef test_other(): shop.other()",
        "tests/test_b.py": "import shop\ndef test_basket_is_kept(): ...",
        "tests/test_c.py": "import shop\ndef test_it(): shop.save_basket()",
        "tests/test_d.py": "def test_nothing(): ...",
    }
    assert [*build(files).tests(["shop.py::save_basket"])] == [f"tests/test_{each}.py" for each in "cba"]


def test_what_tests_import_is_no_test():
    files = {"f.ts": "export function f() {}", "test/stores/cart.ts": USE % "../../f"}
    files["test/buying.ts"] = "import './stores/cart'"
    assert [*build(files).tests(["f.ts::f"])] == ["test/buying.ts"]
