"""The pages: the index, a project's runs, and the review queue. Each takes a request's fields."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from hunch.errors import HunchError, UsageError
from hunch.evaluate import cards
from hunch.evaluate.cards import Decision, Item
from hunch.evaluate.history import drift, recent_runs
from hunch.evaluate.queue import NotOfferedError, ReviewQueue
from hunch.labels.reviews import AMBIGUOUS, NEEDS_CONTEXT, UNDO, Verdict
from hunch.report.html import render
from hunch.report.review import REASONS
from hunch.server.api import MOST_RUNS
from hunch.server.config import Config
from hunch.server.page_routes import Page
from hunch.server.projects import Projects
from hunch.server.queues import Queues, is_whole, unanswered
from hunch.spec.discovery import spec_files

CARDS_AT_A_TIME = 25
_VERDICTS = (
    cards.MODEL_RIGHT,
    cards.KEY_RIGHT,
    cards.BOTH_OK,
    cards.CONFIRMED,
    cards.LABELED,
    NEEDS_CONTEXT,
    AMBIGUOUS,
)
_SUBJECT = ("qid", "row_id", "state_hash")

Given = Mapping[str, str]


class Pages:
    def __init__(self, config: Config) -> None:
        self._config, self._projects, self._queues = config, Projects(config), Queues()

    def index(self, given: Given) -> Page:
        listed: list[dict[str, Any]] = []
        for path in _spec_folders(self._config.projects):
            try:
                served = self._projects.load(path)
                runs = recent_runs(served.live.setup, 1)
                listed.append(
                    {"path": path, "project": served.live.project, "runs": runs, "error": served.broken}
                )
            except HunchError as error:
                listed.append({"path": path, "project": None, "error": self._config.told(error)})
        return self._page("index", given, projects=listed)

    def runs(self, given: Given) -> Page:
        served = self._projects.load(given.get("path", ""))
        setup, judgments = served.live.setup, served.live.project.judgments
        spend: dict[str, float] = {}
        for day, judgment, _, spent in setup.store.answers.spend():
            if judgment in judgments:
                spend[day] = spend.get(day, 0) + (spent.cost or 0)
        return self._page(
            "runs",
            given,
            broken=served.broken,
            runs=recent_runs(setup, MOST_RUNS),
            drift={name: drift(setup, judgment) for name, judgment in judgments.items()},
            spend=list(spend.items())[-30:],
        )

    def review(self, given: Given) -> Page:
        return self._review(given, self._queue(given, refresh="qid" not in given))

    def verdict(self, given: Given) -> Page:
        verdict = given.get("verdict") or (cards.LABELED if given.get("label") else "")
        if verdict not in (*_VERDICTS, UNDO):
            raise UsageError(f"{verdict!r} is not a verdict; there are {', '.join(_VERDICTS)}")
        queue = self._queue(given, refresh=False)
        try:
            if verdict != UNDO:
                item = queue.find(*(given.get(name, "") for name in (*_SUBJECT, "kind")))
                queue.record(item, _decision(queue, item, verdict, given.get("label", "")), _reviewer(given))
            elif last := _own_verdict(queue, given):
                queue.undo(last)
            else:
                raise NotOfferedError("that verdict was already undone or replaced")
        except NotOfferedError as error:
            return self._review(given, queue, 409, f"Not saved: {error}. The queue below is up to date.")
        kept = ("path", "node", "reviewer", "audit", "token", *_SUBJECT)
        return Page(redirect="review?" + urlencode({name: given[name] for name in kept if name in given}))

    def _queue(self, given: Given, refresh: bool) -> ReviewQueue:
        audit = given.get("audit", "30")
        if not audit.isdecimal() or len(audit) > 9:
            raise UsageError(f"audit is {audit[:40]!r}; it must be a whole number of rows")
        live = self._projects.load(given.get("path", "")).live
        judgment = live.project.one_judgment(given.get("node"), "`node`")
        return self._queues.of(live, judgment, int(audit), refresh=refresh)

    def _review(self, given: Given, queue: ReviewQueue, status: int = 200, notice: str = "") -> Page:
        listing, scored = queue.listing(CARDS_AT_A_TIME), queue.rows.scored
        whole = is_whole(scored)
        reviewed = [verdict.question for verdict in queue.reviews().standing]
        return self._page(
            "review",
            given,
            status,
            notice=notice,
            broken=self._projects.load(given["path"]).broken,
            listing=listing,
            cards=list(map(queue.card, listing.items)),
            reasons=REASONS,
            done=len(reviewed) - listing.unapplied,
            estimates={name: queue.estimate(name) for name in scored.questions if whole and name in reviewed},
            unanswered=unanswered(scored),
            whole=whole,
            last=None if notice else _own_verdict(queue, given),
            reviewer=_reviewer(given),
            carried={
                name: given[name] for name in ("path", "node", "reviewer", "audit", "token") if name in given
            },
        )

    def _page(self, name: str, given: Given, status: int = 200, **values: Any) -> Page:
        def link(page: str, **fields: str) -> str:
            kept = {name: given[name] for name in ("token", "reviewer") if name in given}
            return f"./{page}?{urlencode(fields | kept)}".rstrip("?")

        return Page(render(name, link=link, path=given.get("path", ""), **values), status)


def _reviewer(given: Given) -> str:
    return given.get("reviewer", "").strip() or "server"


def _own_verdict(queue: ReviewQueue, given: Given) -> Verdict | None:
    subject = tuple(given.get(name) for name in _SUBJECT)
    standing = reversed(queue.reviews().standing)
    return next(
        (each for each in standing if each.subject == subject and each.reviewer == _reviewer(given)), None
    )


def _decision(queue: ReviewQueue, item: Item, verdict: str, label: str) -> Decision:
    if verdict == cards.LABELED:
        if not (labels := queue.labels(item.question, label)):
            raise UsageError(f"{label[:80]!r} is not an option of {item.question}")
        return Decision(verdict, labels)
    if decision := item.agreement if verdict == cards.CONFIRMED else item.decisions.get(verdict):
        return decision
    raise NotOfferedError(f"{verdict} is no verdict for row {item.row_id} as it stands now")


def _spec_folders(root: Path) -> list[str]:
    files = spec_files(root, skip=lambda name: name.startswith("."))
    return list(dict.fromkeys(file.parent.relative_to(root).as_posix() for file in files))
