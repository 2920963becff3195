"""A pytest plugin for someone else's tests. It writes what it saw to the file in REPORT.

With TRACE set, that is every call that names its function. Otherwise it is the test files that failed.
"""

import ast
import inspect
import itertools
import json
import os
import sys
from collections import defaultdict
from functools import cache
from pathlib import Path
from types import CodeType, FrameType
from typing import Any

import pytest

ROOT = os.path.join(os.getcwd(), "")
calls: dict[tuple[str, int, str, str], list[str]] = {}
covering: defaultdict[str, set[str]] = defaultdict(set)
failed: set[str] = set()
running = ""


@cache
def _names(file: str) -> dict[tuple[Any, ...], tuple[str, int | None]]:
    """The name that each call in a file spells, and the line of that name, by where the call ends."""
    found = {}
    for node in ast.walk(ast.parse(Path(file).read_bytes())):
        if isinstance(node, ast.Call) and isinstance(callee := node.func, ast.Name | ast.Attribute):
            name = callee.id if isinstance(callee, ast.Name) else callee.attr
            found[node.end_lineno, node.end_col_offset] = name, callee.end_lineno
    return found


@cache
def _site(file: str, code: CodeType, instruction: int) -> tuple[str, Any] | None:
    position = next(itertools.islice(code.co_positions(), instruction // 2, None))
    return _names(file).get(position[1::2]) if file.startswith(ROOT) and file.endswith(".py") else None


def _id(code: CodeType) -> str:
    return f"{code.co_filename.removeprefix(ROOT)}::{code.co_qualname.replace('.<locals>', '')}"


def _declarations(frame: FrameType) -> list[str]:
    """The methods of this name in the receiver's classes, to any of which the call may rightly resolve."""
    owners = type(frame.f_locals.get("self")).__mro__
    methods = (inspect.unwrap(vars(owner).get(frame.f_code.co_name, int)) for owner in owners)
    return [_id(method.__code__) for method in methods if inspect.isfunction(method)]


def _on_call(frame: FrameType, event: str, argument: object) -> None:
    code = frame.f_code
    if not code.co_filename.startswith(ROOT):
        return
    covering[target := _id(code)].add(running)
    target = target.removesuffix(".__init__")
    name, caller = target.rpartition(":")[2].rpartition(".")[2], frame.f_back
    # A decorator's wrapper may stand between a call and its function.
    if caller and code in (getattr(value, "__code__", None) for value in _closed_over(caller)):
        caller = caller.f_back
    site = caller and _site(caller.f_code.co_filename, caller.f_code, caller.f_lasti)
    if caller and site and site[0] == name:
        key = caller.f_code.co_filename.removeprefix(ROOT), site[1], name, target
        if key not in calls:
            calls[key] = _declarations(frame)


def _closed_over(frame: FrameType) -> list[object]:
    values = (frame.f_locals.get(name) for name in frame.f_code.co_freevars)
    return [value for value in values if type(value) is type(_id)]


def pytest_sessionstart() -> None:
    if os.environ.get("TRACE"):
        sys.settrace(_on_call)


def pytest_runtest_setup(item: pytest.Item) -> None:
    global running
    running = item.nodeid.partition("::")[0]
    if running in failed and not os.environ.get("TRACE"):
        pytest.skip("This file has failed already.")


def pytest_runtest_logreport(report: pytest.TestReport) -> None:
    if report.failed:
        failed.add(report.nodeid.partition("::")[0])


pytest_collectreport = pytest_runtest_logreport


def pytest_sessionfinish() -> None:
    whole = sys.gettrace() is _on_call  # An error in a tracer ends the tracing.
    sys.settrace(None)
    report = {
        "calls": [[*key, declarations] for key, declarations in calls.items()],
        "covering": {target: sorted(files - {""}) for target, files in covering.items()},
        "whole": whole,
        "failed": sorted(failed),
    }
    Path(os.environ["REPORT"]).write_text(json.dumps(report))
