"""Finding a batch's answers in the store, including those that hunch-ai paid for."""

from collections.abc import Sequence

from hunch.runner.adopting import Adopter
from hunch.runner.backlog import Backlog
from hunch.runner.judged import Sent
from hunch.runner.questions import BoundQuestion, Wanted
from hunch.runner.session import Session
from hunch.store import Store
from hunch.store.answers import Found


class Cache:
    """The stored answers to one set of questions."""

    def __init__(self, store: Store, questions: Sequence[BoundQuestion]) -> None:
        self._answers = store.answers
        self._lookup = store.answers.lookup([bound.id for bound in questions])
        self._adopters = {bound.id: Adopter(store.answers, bound) for bound in questions}

    def find(self, digests: Sequence[bytes], states: Sequence[str]) -> Found:
        found = self._lookup(digests)
        if self._answers.holds_hunch_ai_answers:
            for question, answers in found.items():
                if not all(answers):
                    missing = {d: state for d, state, answer in zip(digests, states, answers) if not answer}
                    found[question] = list(map(self._adopters[question].adopt(missing).get, digests, answers))
        return found


def find_or_want(session: Session, backlog: Backlog, questions: Sequence[BoundQuestion], sent: Sent) -> Found:
    """The answers to questions that are no part of a judgment. Those that are missing join the backlog."""
    distinct = {bound.id: bound for bound in questions}.values()
    found = Cache(session.store, list(distinct)).find(sent.digests, sent.states)
    for row, (digest, state) in enumerate(zip(sent.digests, sent.states)):
        missing = tuple(
            b for b in distinct if found[b.id][row] is None and (b.id, digest) not in session.refused
        )
        backlog.add([Wanted(digest, state, missing)] if missing else [])
    return found
