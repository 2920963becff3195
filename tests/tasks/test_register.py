"""Background work: who may see and stop a task, and whether its process still lives."""

import subprocess
import sys

import pytest

from memoryguard_hooks.system.errors import notes_of
from support import Actor, data, fails, refused_process, repository, said

# Starts a task, and stays in it until it is killed.
STALLED = """
import sys
from memoryguard_hooks.app import App
from memoryguard_hooks.memory.context import OPERATOR, Caller, Context

context = Context(App(sys.argv[1]), Caller(OPERATOR, "task", operator=True))
task_id = context.tasks.queue(context, "storage_audit", {}, "the store")["task_id"]
context.tasks.run(context, task_id, lambda done, total: total and input(f"{task_id}\\n"))
"""


def test_a_task_runs_for_as_long_as_its_process_lives(user):
    command, pipe = [sys.executable, "-c", STALLED, data()], subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True) as process:
        task_id = process.stdout.readline().strip()
        assert user.task_status(task_id=task_id)["status"] == "running"
        process.kill()
    assert user.task_status(task_id=task_id)["status"] == "interrupted"


def test_the_next_task_clears_away_the_lock_of_a_finished_one_only(user):
    with user.context() as context:
        waiting = context.tasks.queue(context, "codegraph_build", {}, "one")["task_id"]
        for task_id in (waiting, "t_finished"):
            (data() / "tasks" / f"{task_id}.lock").touch()
        context.tasks.queue(context, "codegraph_build", {}, "another")
    assert [path.stem for path in data().glob("tasks/*.lock")] == [waiting]


def test_a_task_can_be_cancelled_within_its_project_only(user, agent, scratch_home):
    agent.write("Builds use Bazel.")
    with user.context() as context:
        task_id = context.tasks.queue(context, "codegraph_build", {}, "a resource")["task_id"]
        outsider = Actor("claude", repository(scratch_home / "other"))
        assert (fails(outsider.task_cancel, task_id=task_id), outsider.task_list()["total"]) == (
            "task_not_found",
            0,
        )
        agent.task_cancel(task_id=task_id)
        assert fails(context.tasks.run, context=context, task_id=task_id) == "cancelled"
    assert "cancelled" in said("task", "list")


@pytest.mark.parametrize("work", ["history_import", "usage_import"])
def test_agents_see_no_task_that_names_other_projects_transcripts(project, user, agent, work):
    agent.write("Builds use Bazel.")
    with user.context() as context:
        private = context.tasks.queue(context, work, {"paths": ["/other/project.jsonl"]}, work)["task_id"]
        build_id = context.tasks.queue(context, "codegraph_build", {}, "graph")["task_id"]
    assert [each["task_id"] for each in agent.task_list()["items"]] == [build_id]
    assert fails(agent.task_status, task_id=private) == "task_not_found"
    assert fails(agent.task_cancel, task_id=private) == "task_not_found"
    assert user.task_status(task_id=private)["arguments"] == {"paths": ["/other/project.jsonl"]}


def test_a_command_whose_task_is_refused_gives_the_reason_and_no_traceback(user, project):
    (project / "a.py").write_text("def f(): pass\n")
    said("source", "add", ".")
    said("codegraph", "build")
    for graph in list((data() / "codegraph").rglob("*.db")):
        graph.unlink()
        graph.mkdir()
    assert refused_process("codegraph", "build")["code"] == "store_unwritable"


def test_an_error_that_is_its_own_cause_gives_its_notes_once():
    error = ValueError()
    error.add_note("Half was done.")
    error.__cause__ = error
    assert notes_of(error) == ["Half was done."]
