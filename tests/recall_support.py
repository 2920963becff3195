"""Filling a store quickly, and asking what it recalls."""

import json
from pathlib import Path

from memoryguard_hooks.governance.write import new_record
from memoryguard_hooks.storage import tables

SAMPLE = Path(__file__).parents[1] / "benchmarks" / "data" / "recall-memories.jsonl"


def store(actor, bodies, **fields):
    """Store texts unjudged, so that look-alikes stay apart."""
    with actor.context() as context, context.db.transaction():
        common = {"kind": "fact", "injection_policy": "relevant", "priority": 0, "metadata": {}}
        common |= {"share_group_id": context.group, "project_ref": context.require_project()}
        common |= {"audience": [], "keywords": [], "paths": []}
        for body in bodies:
            tables.save(context.db, "memories", new_record(context, body) | common | fields)


def sample():
    return [json.loads(line)["body"] for line in SAMPLE.read_bytes().splitlines()]


def found(actor, text, **arguments):
    return [record["body"] for record in actor.memory_search(query=text, **arguments)]


def offered(actor, task):
    return [record["body"] for record in actor.context_bootstrap(task=task)["relevant"]]
