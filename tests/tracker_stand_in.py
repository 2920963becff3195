"""An MCP server on stdio that answers as GitHub's or Backlog's does: `tracker_stand_in.py KIND FOLDER`.

FOLDER holds `tickets.json`, and gets each call in `calls.jsonl`. A call waits while a file `hold` is there.
It does without the SDK, which takes a second to start.
"""

import json
import os
import sys
import time

KIND, FOLDER = sys.argv[1:3]
PREFIX, PICKS_FIELDS = os.environ.get("PREFIX", ""), "OPTIMIZE_RESPONSE" in os.environ
with open(f"{FOLDER}/tickets.json", encoding="utf-8") as file:
    TICKETS = json.load(file)  # By project, then by number.


def github_issue(project, number):
    ticket = TICKETS[project][str(number)]
    address = f"https://github.example/{ticket.get('moved_to', project)}/issues/{number}"
    facts = {"state": ticket.get("state", "open"), "comments": len(ticket.get("comments", []))}
    written = {"title": ticket["title"], "body": ticket.get("text", ""), "user": {"login": "author"}}
    return {
        "number": int(number),
        "html_url": address,
        "labels": ["bug"],
        "assignees": [],
        **facts,
        **written,
    }


def list_issues(owner, repo, perPage, orderBy, direction, state=None, after="at:0"):
    assert (orderBy, direction) == ("CREATED_AT", "DESC") and state in (None, "OPEN", "CLOSED")
    issues = [github_issue(f"{owner}/{repo}", number) for number in reversed(TICKETS[f"{owner}/{repo}"])]
    issues = [each | {"state": each["state"].upper()} for each in issues]
    issues = [each for each in issues if state in (None, each["state"])]
    end = int(after[3:]) + perPage
    info = {"hasNextPage": end < len(issues), "hasPreviousPage": False, "endCursor": f"at:{end}"}
    return {"issues": issues[end - perPage : end], "totalCount": len(issues), "pageInfo": info}


def issue_read(method, owner, repo, issue_number, page=1, perPage=30):
    if method == "get":
        return github_issue(f"{owner}/{repo}", issue_number)
    assert method == "get_comments" and perPage <= 100
    comments = list(enumerate(TICKETS[f"{owner}/{repo}"][str(issue_number)].get("comments", []), 1))
    # None stands for one that lockdown mode leaves out.
    return [{"id": at, "body": text} for at, text in comments[(page - 1) * perPage : page * perPage] if text]


def get_project(projectKey):
    return {"id": {key: at for at, key in enumerate(TICKETS)}[projectKey]}


def get_issue(issueKey):
    project, number = issueKey.split("-")
    ticket = TICKETS[project][number]
    status = {"id": 4, "name": "完了"} if ticket.get("state") == "closed" else {"id": 90, "name": "確認中"}
    written = {
        "summary": ticket["title"],
        "description": ticket.get("text"),
        "createdUser": {"name": "author"},
    }
    return {
        "issueKey": f"{ticket.get('moved_to', project)}-{number}",
        "status": status,
        "assignee": None,
    } | written


def get_issues(projectId, sort, order, offset, count, statusId=None):
    assert (sort, order) == ("created", "desc") and count <= 100
    project = list(TICKETS)[projectId[0]]
    issues = [get_issue(f"{project}-{number}") for number in reversed(TICKETS[project])]
    return [each for each in issues if not statusId or each["status"]["id"] in statusId][offset:][:count]


def get_issue_comments(issueKey, order, count, minId=0):
    assert order == "asc" and count <= 100
    project, number = issueKey.split("-")
    comments = enumerate(TICKETS[project][number].get("comments", []), 1)
    return [{"id": at, "content": text} for at, text in comments if at >= minId][:count]


TOOLS = {
    "github": ["issue_write", "list_issues", "issue_read"],
    "backlog": ["delete_issue", "get_issues", "get_issue", "get_issue_comments", "get_project"],
}[KIND]


def call(name, arguments):
    with open(f"{FOLDER}/calls.jsonl", "a", encoding="utf-8") as log:
        log.write(json.dumps({"tool": name, **arguments}) + "\n")
    while os.path.exists(f"{FOLDER}/hold"):
        time.sleep(0.02)
    assert ("fields" in arguments) == PICKS_FIELDS
    arguments.pop("fields", None)
    try:
        text, failed = json.dumps(globals()[name.removeprefix(PREFIX)](**arguments)), False
    except KeyError:
        text, failed = f"GET /issues?apiKey={os.environ.get('API_TOKEN')}: 404 Not Found", True
    return {"content": [{"type": "text", "text": text}], "isError": failed}


def answer(method, params):
    if method == "initialize":
        about = {"capabilities": {"tools": {}}, "serverInfo": {"name": KIND, "version": "1"}}
        return {"result": {"protocolVersion": params["protocolVersion"], **about}}
    if method == "tools/list":  # On two pages.
        fields = {"type": "string" if PICKS_FIELDS else "array"}  # An older release's, and a newer one's.
        schema = {"type": "object", "properties": {"fields": fields}, "required": ["fields"] * PICKS_FIELDS}
        tools = [{"name": PREFIX + name, "inputSchema": schema} for name in TOOLS]
        return {
            "result": {"tools": tools[2:]}
            if params.get("cursor")
            else {"tools": tools[:2], "nextCursor": "2"}
        }
    if method == "tools/call":
        return {"result": call(params["name"], params["arguments"])}
    return {"error": {"code": -32601, "message": "Method not found"}}


for line in sys.stdin:
    if "id" in (request := json.loads(line)):
        reply = answer(request["method"], request.get("params") or {})
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **reply}), flush=True)
