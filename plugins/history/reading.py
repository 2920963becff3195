"""The archive as one caller may see it."""

import heapq
import json
import os
import re
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager

from memoryguard_hooks import Context, MemoryGuardError, parse_query, text_index
from memoryguard_hooks.governance.screen import masked, secrets_in, without_secrets
from memoryguard_hooks.memory.indexes import catch_up
from memoryguard_hooks.memory.linked import Projects
from memoryguard_hooks.operations.arguments import paged
from memoryguard_hooks.storage.tables import Row
from memoryguard_hooks.system.errors import log_error
from memoryguard_hooks.text import letters

from . import erasing, forks
from .archive import INDEXES, Archive, first_part
from .store import INDEX

EXCERPT = 240
MAX_MATCHES = 200
# Terms this much weaker than the strongest, such as Japanese particles, cost the most and tell the least.
_FAINT = 0.15
# Enough of a turn's start to hold its excerpt, and the whole of any secret that begins in that.
_OPENING = r"(?:\s*+\S){,1000}"
_AROUND = 300
_TITLE = f"""coalesce((SELECT text FROM turns WHERE session_id = sessions.session_id LIMIT 1),
    {forks.FIRST_SHARED}) AS title"""


@contextmanager
def opened(context: Context, project: str | None = None) -> Iterator["Reader"]:
    with Archive(context) as archive:
        reader = Reader(archive, project)
        try:
            with archive.db.impatient():
                archive.catch_up()
                erasing.expire(archive)
        except MemoryGuardError as error:  # What is archived already can still be read.
            log_error(context.home, "catching up with transcripts", error)
        yield reader


def opened_by_id(context: Context) -> AbstractContextManager["Reader"]:
    """An operator may name a conversation of any project."""
    return opened(context, "all" if context.caller.operator else None)


class Reader:
    """An agent sees its group's conversations in its project. An operator sees any project, or "all"."""

    def __init__(self, archive: Archive, project: str | None) -> None:
        context = self.context = archive.context
        self.archive, self.db, self.projects = archive, archive.db, Projects(context)
        self.group = None if context.caller.operator else context.group
        if project and self.group:
            raise MemoryGuardError(
                "admin_scope_required", "Only the user can read another project's history. Leave project out."
            )
        if self.group and not archive.switches.is_on(context.workspace):
            raise MemoryGuardError(
                "history_off",
                "The user has switched history off here, so agents cannot read it. Go on without it.",
            )
        self.project_ids: list[str] | None
        if project == "all" or not (project or self.group or context.checkout):
            self.project_ids = None
        elif project or context.project:
            self.project_ids = self.projects.ids(self.projects.require(project or str(context.project)))
        else:
            self.project_ids = [] if context.checkout else [""]

    def _scope(self) -> tuple[str, Row]:
        where = f"""(:projects = 'null' OR project_ref IN (SELECT value FROM json_each(:projects)))
            AND (:group IS NULL OR (share_group_id = :group AND status = 'active'))
            AND (turns OR {forks.FIRST_SHARED} NOT NULL)"""
        return where, {"projects": json.dumps(self.project_ids), "group": self.group}

    def sessions(self, provider: str | None, status: str, limit: int, offset: int) -> Row:
        where, values = self._scope()
        where += " AND status = :status AND coalesce(:provider, provider) = provider"
        values |= {"status": status, "provider": provider, "limit": limit, "offset": offset}
        rows = self.db.run(
            f"""SELECT *, {_TITLE} FROM sessions WHERE {where}
            ORDER BY ended_at DESC, session_id LIMIT :limit OFFSET :offset""",
            values,
        )
        total = self.db.value(f"SELECT count(*) FROM sessions WHERE {where}", values)
        return paged([self.described(dict(row)) for row in rows], total, offset)

    def session(self, reference: str) -> Row:
        """A session by its id, the host's own id, or a start of either that no other has."""
        where, values = self._scope()
        rows = self.db.run(
            f"""SELECT *, {_TITLE} FROM sessions WHERE {where}
            AND 1 IN (instr(session_id, :id), instr(session_id, provider || ':' || :id))
            ORDER BY length(session_id) LIMIT 2""",
            values | {"id": reference},
        )
        exact = [row for row in rows if reference in (row["session_id"], row["session_id"].partition(":")[2])]
        if len(found := exact or rows) != 1:
            raise MemoryGuardError(
                "session_not_found",
                "No single conversation here has that id. See history_list_sessions "
                "(`memoryguard history list`).",
            )
        return dict(found[0])

    def locate(self, session_id: str | None, turn_id: int | None) -> Row:
        """The session that is named, or that holds the turn."""
        if turn_id is None:
            if not session_id:
                raise MemoryGuardError(
                    "invalid_argument", "Give a session_id or a turn_id, as a search does."
                )
            return self.session(session_id)
        where, values = self._scope()
        query = (
            f"SELECT session_id FROM turns JOIN sessions USING (session_id) WHERE turn_id = :id AND {where}"
        )
        holder = self.db.value(query, values | {"id": turn_id})
        if not holder or (session_id and self.session(session_id)["session_id"] != holder):
            raise MemoryGuardError("turn_not_found", "No turn here has that id. Search for it again.")
        return self.session(holder)

    def described(self, session: Row) -> Row:
        title = self.opening(session["title"], 100)
        return session | self.projects.describe(session["project_ref"]) | {"title": title}

    def detailed(self, session: Row) -> Row:
        """The user also learns of its parts in other groups, and where the host keeps it unmasked."""
        session = session | {"shares": self._shares(session)}
        if self.group:
            return self.described(session)
        parts = self.parts(session)
        files = self.db.run(
            "SELECT path FROM transcripts WHERE provider || ':' || json_extract(notes, '$.session') = ?",
            (first_part(session),),
        )
        return self.described(session) | {
            "parts": parts,
            "forks": erasing.kept_by_forks(self.db, [part["session_id"] for part in parts]),
            "turns_in_all": sum(part["turns"] for part in parts),
            "originals": [row[0].decode(errors="replace") for row in files if os.path.exists(row[0])],
        }

    def _shares(self, session: Row) -> list[Row]:
        """The conversations that hold this one's first turns, as after a fork, and how many."""
        where, values = self._scope()
        rows = self.db.run(
            f"""SELECT session_id, count(*) AS turns FROM shared JOIN turns USING (key)
            JOIN sessions USING (session_id) WHERE conversation = :id AND {where}
            AND session_id NOT IN (:id, :id || '@' || share_group_id) GROUP BY 1 ORDER BY min(turn_id)""",
            values | {"id": first_part(session)},
        )
        return list(map(dict, rows))

    def parts(self, session: Row) -> list[Row]:
        """The conversation in each group that it went through."""
        rows = self.db.run(
            """SELECT session_id, share_group_id, turns FROM sessions
            WHERE session_id IN (:id, :id || '@' || share_group_id) AND turns ORDER BY started_at""",
            {"id": first_part(session)},
        )
        return list(map(dict, rows))

    def turns(self, session: Row, limit: int, offset: int) -> list[Row]:
        rows = self.db.run(
            """SELECT turn_id, at, role, text, truncated FROM turns WHERE session_id = ?
            ORDER BY turn_id LIMIT ? OFFSET ?""",
            (session["session_id"], limit, offset),
        )
        return [dict(row) | {"truncated": bool(row["truncated"])} for row in rows]

    def prompts(self) -> list[Row]:
        """What a person typed, oldest first, in the projects where archiving is on."""
        where, values = self._scope()
        rows = self.db.run(
            f"""SELECT session_id, provider, share_group_id, project_ref, at, text
            FROM turns JOIN sessions USING (session_id)
            WHERE {where} AND status = 'active' AND role = 'user' AND NOT scripted ORDER BY at, turn_id""",
            values,
        )
        places = {row["project_ref"] for row in rows}
        on = {each for each in places if self.archive.switches.is_on_in(self.projects.now(each))}
        return [dict(row) | {"session_id": first_part(dict(row))} for row in rows if row["project_ref"] in on]

    def place(self, session: Row, turn_id: int) -> int:
        query = "SELECT count(*) FROM turns WHERE session_id = ? AND turn_id < ?"
        return int(self.db.value(query, (session["session_id"], turn_id)))

    def search(self, text: str, provider: str | None, status: str, limit: int, offset: int) -> Row:
        catch_up(self.context, self.db, INDEXES)
        weights = parse_query(text, beginnings=self.context.caller.operator).weights
        faint = _FAINT * max(weights.values(), default=0)
        weights = {term: weight for term, weight in weights.items() if weight > faint}
        scores = self._visible(weights, provider) if status == "active" else self._hidden(weights, provider)
        # An agent gets the best, and the user can page to the last.
        total = min(len(scores), MAX_MATCHES) if self.group else len(scores)
        best = heapq.nlargest(min(total, offset + limit), scores, key=lambda number: (scores[number], number))
        words = [word for term in sorted(weights, key=lambda term: -weights[term]) for word in term.split()]
        query = """SELECT turn_id, session_id, provider, project_ref, at, role, text AS excerpt
            FROM turns JOIN sessions USING (session_id) WHERE turn_id = ?"""
        hits = [
            self._hit(row, words)
            for number in best[offset:]
            for row in map(dict, self.db.run(query, (number,)))
        ]
        return paged(hits, total, offset)

    def _hit(self, row: Row, words: list[str]) -> Row:
        hit = row | self.projects.describe(row["project_ref"])
        place = {} if self.group else {"position": max(0, _find(row["excerpt"], words))}
        return hit | place | {"excerpt": self.excerpt(row["excerpt"], EXCERPT, words)}

    def _visible(self, weights: dict[str, float], provider: str | None) -> dict[int, float]:
        def wanted(label: str) -> bool:
            project, group, host = json.loads(label)
            in_project = self.project_ids is None or project in self.project_ids
            return in_project and self.group in (None, group) and provider in (None, host)

        view = text_index.View(self.db, INDEX, wanted)
        # Of a common word's turns only some are scored. The others follow, latest first.
        others = {} if self.group else dict.fromkeys(view.holding(weights), 0.0)
        return others | self._scores(view, weights)

    def _hidden(self, weights: dict[str, float], provider: str | None) -> dict[int, float]:
        """Hidden turns are not in the index, and only the user's scope has any."""
        where, values = self._scope()
        turns = self.db.run(
            f"""SELECT turn_id, text FROM sessions CROSS JOIN turns USING (session_id)
            WHERE {where} AND status = 'hidden' AND coalesce(:provider, provider) = provider""",
            values | {"provider": provider},
        )
        scores = text_index.scores_among([turn["text"] for turn in turns], weights)
        return {turn["turn_id"]: score for turn, score in zip(turns, scores, strict=True) if score}

    def _scores(self, view: text_index.View, weights: dict[str, float]) -> dict[int, float]:
        """A turn may be older than the detector for a number in it. No agent's search may confirm that."""
        numbers = [term for term in weights if self.group and any(map(str.isdigit, term))]
        scores = view.match_latest({term: weights[term] for term in weights if term not in numbers})
        for term in numbers:
            for number, score in view.match_latest({term: weights[term]}).items():
                if self._shows(number, term):
                    scores[number] = scores.get(number, 0) + score
        return scores

    def _shows(self, turn_id: int, synonyms: str) -> bool:
        """Whether a turn holds a term outside any secret. Only the text around it is screened."""
        text = letters.plain(self.db.value("SELECT text FROM turns WHERE turn_id = ?", (turn_id,)) or "")
        # The index also joins the parts of "1234-5678".
        forms = "|".join(r"[-_./:]*".join(map(re.escape, term)) for term in synonyms.split())
        for match in re.finditer(rf"(?i)(?<!\d)(?:{forms})(?!\d)", text):
            start = max(0, match.start() - _AROUND)
            secrets = secrets_in(self.context.plugins, text[start : match.end() + _AROUND])
            if not any(
                start + each.start < match.end() and match.start() < start + each.end for each in secrets
            ):
                return True
        return False

    def opening(self, text: str, size: int) -> str:
        start = re.match(_OPENING, text)
        return self.excerpt(start[0] if start else text, size)

    def excerpt(self, text: str, size: int, words: list[str] | None = None) -> str:
        """Secrets are masked before the cut, since half of one would not be recognised."""
        text = without_secrets(self.context.plugins, text) if self.group else text
        return self.safe(_excerpt(text, size, words))

    def safe(self, text: str) -> str:
        """A turn may quote a page that tried to give orders. It is kept as evidence, but no agent gets it."""
        return masked(self.context.plugins, text) if self.group else text


def _excerpt(text: str, size: int, words: list[str] | None) -> str:
    """One line of the text, from just before the first of `words` that it holds."""
    text = " ".join(text.split())
    start = max(0, min(_find(text, words or []) - size // 4, len(text) - size))
    return f"{'…' if start else ''}{text[start : start + size]}{'…' if len(text) > start + size else ''}"


def _find(text: str, words: list[str]) -> int:
    # Without their last letters, most words also find their other forms.
    cues = [word[: max(4, len(word) - 3)].removesuffix(text_index.BEGINNING) for word in words]
    return letters.find(text, cues)
