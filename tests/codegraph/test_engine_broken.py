"""Half-written code gives a partial graph, and the way a file was saved does not matter."""

import random
from pathlib import Path
from runpy import run_path
from textwrap import dedent

import pytest
from codegraph_support import build, edges, edit, outline

# Whole code, in which `a` calls `b`, and what someone has begun to type after it.
UNFINISHED = {
    "a.go": ("package a\nfunc a() { b() }\nfunc b() {}\n", "func c( {"),
    "a.rs": ("fn a() { b() }\nfn b() {}\n", "impl { fn c("),
    "A.java": ("class A { void a() { b(); } void b() {} }\n", "class { void c("),
    "a.c": ("void b() {}\nvoid a() { b(); }\n", "int c( {"),
    "a.cpp": ("void b() {}\nvoid a() { b(); }\n", "void C::( {"),
    "A.cs": ("class A { void a() { b(); } void b() {} }\n", "class { void c("),
    "a.rb": ("def a\n  b\nend\ndef b; end\n", "class C\n  def c("),
    "a.php": ("<?php\nfunction a() { b(); }\nfunction b() {}\n", "class { function c("),
    "a.kt": ("fun a() = b()\nfun b() = 1\n", "class C { fun c("),
    "a.swift": ("func a() { b() }\nfunc b() {}\n", "extension { func c("),
    "a.sh": ("a() { b; }\nb() { :; }\n", "c() { if"),
}
LANGUAGES = ["go", "rust", "java", "c", "cpp", "csharp", "ruby", "php", "kotlin", "swift", "bash"]


def project(language):
    return run_path(str(Path(__file__).with_name(f"test_{language}.py")))["FILES"]


@pytest.mark.parametrize("path", UNFINISHED)
def test_what_precedes_a_syntax_error_is_kept(path):
    whole, unfinished = UNFINISHED[path]
    graph = build({path: whole})
    [call] = edges(graph)
    edit(graph, {path: whole + unfinished})
    assert (edges(graph), graph.status()["partial"]) == ({call}, 1)
    assert " -> " in call


@pytest.mark.parametrize("language", LANGUAGES)
def test_damaged_files_are_still_read(language):
    rng, files = random.Random(0), {}
    for path, whole in project(language).items():
        for copy in range(12):
            text = list(dedent(whole))
            for _ in range(rng.randint(1, 8)):
                start = rng.randrange(len(text) + 1)
                text[start : start + rng.randint(0, 9)] = rng.choice(["", "", "(", ".", "::", "{", "}", "<"])
            files[f"{copy}/{path}"] = "".join(text)
    graph = build(files)
    assert not any(graph.status()["skipped"].values())
    assert graph.status()["partial"] > 0
    assert all(item["name"] for item in graph.find("", 10**6))


@pytest.mark.parametrize("language", LANGUAGES)
def test_a_byte_order_mark_and_crlf_change_nothing(language):
    files = project(language)
    saved = {
        path: dedent(text).lstrip().replace("\n", "\r\n").encode("utf-8-sig") for path, text in files.items()
    }
    assert outline(saved) == outline(files)
