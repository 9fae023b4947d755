"""Questions that are no part of a judgment, such as a rewrite on trial."""

from collections.abc import Sequence

from hunch.runner.backlog import Backlog
from hunch.runner.cache import Cache
from hunch.runner.judged import Sent
from hunch.runner.questions import BoundQuestion, Wanted
from hunch.runner.session import Session
from hunch.store.answers import Found


def find_or_want(session: Session, backlog: Backlog, questions: Sequence[BoundQuestion], sent: Sent) -> Found:
    """The stored answers. Those that are missing join the backlog."""
    distinct = {bound.id: bound for bound in questions}.values()
    found = Cache(session.store, list(distinct)).find(sent.digests, sent.states)
    for row, (digest, state) in enumerate(zip(sent.digests, sent.states)):
        missing = tuple(
            b for b in distinct if found[b.id][row] is None and (b.id, digest) not in session.refused
        )
        backlog.add([Wanted(digest, state, missing)] if missing else [])
    return found
