"""One visit: find the page, run its action or its view as the operator, and render it."""

import re
from collections.abc import Mapping
from typing import Any

from memoryguard_hooks import Context, MemoryGuardError
from memoryguard_hooks.app import App
from memoryguard_hooks.memory.context import Caller
from memoryguard_hooks.storage.tables import Row
from memoryguard_hooks.system.errors import explained, log_error

from . import Page
from .answers import Answer, Answers
from .confirming import UnconfirmedError
from .fields import Fields
from .gate import Gate
from .rendering import Visit
from .shared import accepted
from .undoing import undo

HOME_PAGE = "overview"
_STATUSES = {"internal_error": 500, "revision_conflict": 409, "unknown_operation": 404}


def _cancel_task(context: Context, form: Fields) -> str:
    context.call("task_cancel", task_id=form["task_id"])
    return "Asked the task to stop."


_ON_EVERY_PAGE = {"undo": undo, "cancel_task": _cancel_task}


class Console:
    def __init__(self, home: str, caller: Caller, folder: str) -> None:
        self.home, self.caller, self.folder = home, caller, folder
        self._answers = Answers()
        with self._context(folder) as context:
            if folder and not context.checkout:
                raise MemoryGuardError(
                    "project_required", f"{folder} is not a project. Leave the path out to see all of them."
                )
            self.first = context.require_project() if folder else ""

    def answer(self, gate: Gate, name: str, query: Fields, form: Fields | None) -> tuple[int, str]:
        """A status with a page or, for a form, 303 with an address."""
        key = query.pop("answer", "")
        with self._context("") as outside:
            visit = Visit(outside, gate, _pages(outside), name or HOME_PAGE, query)
            if form is not None:
                return 303, self._submit(visit, form)
            visit.answer = key
            visit.outcome, visit.form, visit.error = self._answers.take(key)
            try:
                with self._inside(visit) as visit.context:
                    page = _page(visit)
                    values = {**page.view(visit.context, query), **visit.outcome.get("show", {})}
                    return _status(visit.error) if visit.error else 200, visit.render(page, values)
            except Exception as error:  # noqa: BLE001 - the door
                visit.context = outside  # The project's own is closed.
                failure = explained(error, self.home, f"the console's page {visit.name}")
                return _status(failure), visit.failed(failure)

    def _submit(self, visit: Visit, form: Fields) -> str:
        """Run a form's action, and return the address of the page that says what came of it."""
        try:
            with self._inside(visit) as context:
                outcome = _act(_page(visit), context, form)
            answer = Answer(outcome, form if "show" in outcome else Fields())
        except UnconfirmedError as waiting:
            answer = Answer({"question": waiting.question}, form)
        except Exception as error:  # noqa: BLE001 - the page is shown again, with what was typed
            answer = Answer({}, form, explained(error, self.home, f"the console's page {visit.name}"))
        key = self._answers.leave(answer, form["after"])
        if "go" in answer.outcome:
            return visit.url(**answer.outcome["go"], answer=key)
        return visit.here(answer=key)

    def _context(self, folder: str) -> Context:
        # An app for each visit, so that a plugin that was switched off is gone at once.
        app = App(self.home)
        return Context(app, self.caller, folder, settings=app.settings)

    def _inside(self, visit: Visit) -> Context:
        outside = visit.context
        visit.projects = outside.call("project_list")
        if not (wanted := visit.query["project"]):
            return outside
        if not visit.project:
            del visit.query["project"]
            raise MemoryGuardError("project_not_found", "There is no such project. Choose one from the list.")
        context = outside.elsewhere(self.folder if wanted == self.first else visit.project["folder"] or "")
        context.project = wanted  # Its memories can be looked after even when its folder is gone.
        return context


def _page(visit: Visit) -> Page:
    if not (page := visit.pages.get(visit.name)):
        raise MemoryGuardError("page_not_found", "There is no such page. Its plugin may be switched off.")
    return page


def _act(page: Page, context: Context, form: Fields) -> Row:
    if not (action := {**_ON_EVERY_PAGE, **page.actions}.get(form["do"])):
        raise MemoryGuardError("invalid_argument", "This page has no such action. Reload it.")
    outcome = action(context, form)
    if not isinstance(outcome, Mapping):
        return {"message": outcome}
    return {**(accepted(context, outcome["saved"]) if "saved" in outcome else {}), **outcome}


def _status(error: MemoryGuardError) -> int:
    return _STATUSES.get(error.code, 404 if error.code.endswith("_not_found") else 400)


def _pages(context: Context) -> dict[str, Page]:
    """Every plugin's pages, in the order of the menu. Of two with one name, the earlier one stays."""
    pages = []
    for offered in context.plugins.collect("memoryguard_pages", object, context=context):
        try:
            pages.append(_checked(offered))
        except Exception:  # noqa: BLE001 - a stranger's object
            complaint = f"A {type(offered).__name__} is not a page. It needs: {', '.join(Page._fields[:4])}."
            log_error(context.home, "the console's pages", MemoryGuardError("plugin_failed", complaint))
    found: dict[str, Page] = {}
    for page in sorted(pages, key=lambda page: page.order):
        found.setdefault(page.name, page)
    return found


def _checked(offered: Any) -> Page:
    page = Page(**{name: getattr(offered, name) for name in Page._fields if hasattr(offered, name)})
    if not re.fullmatch(r"[a-z][a-z0-9_/-]*", page.name):
        raise ValueError(page.name)
    for pattern in page.commands:
        re.compile(pattern)
    tables: Row = {name: dict(getattr(page, name)) for name in ("actions", "commands", "errors")}
    return page._replace(title=str(page.title), order=int(page.order), **tables)
