"""Scoring a judgment while paying only for the rows that have a label."""

from collections.abc import Mapping, Sequence

from hunch.evaluate.scored import Scored, SeenAs, score
from hunch.labels.reviews import Reviews
from hunch.runner.job import Job
from hunch.runner.judged import Judged
from hunch.runner.questions import Wanted
from hunch.runner.session import Session
from hunch.spec.state import state_hash


def _wanted_for_labelled(judged: Judged, reviews: Reviews, key: str) -> list[Wanted]:
    """What the rows that have gold or a verdict lack."""
    if not judged.wanted:
        return []
    columns, reviewed = judged.rows.columns, {verdict.row_id for verdict in reviews.standing}
    marks = [columns.get(question.gold or "", ()) for question in judged.judgment.questions]
    # Another version of the spec may have sent other text, so its verdicts are known by their row.
    marks.append([row in reviewed for row in columns[key]])
    labelled = {state_hash(digest) for cells in marks for digest, cell in zip(judged.digests, cells) if cell}
    labelled |= reviews.hashes
    return [wanted for wanted in judged.wanted if state_hash(wanted.digest) in labelled]


def score_labelled(
    job: Job,
    session: Session,
    reviews: Mapping[str, Reviews],
    seen_as: SeenAs = lambda batch: batch,
    *,
    escalating: bool = True,
) -> dict[str, Scored]:
    """Score the judgments whose reviews are given. Rows without a label may have no answer."""
    project = job.project
    asking = {each.name: reviews[name] for name in reviews for each in project.asking(name)}
    # These decide what rows there are, so all of theirs are asked about.
    read = {each.name for name in asking for each in project.lineage(*project.judgments[name].upstream)}

    def wanted(judged: Judged) -> Sequence[Wanted]:
        name = judged.judgment.name
        if name in read:
            return judged.wanted
        lacking = _wanted_for_labelled(judged, asking[name], job.keys[name]) if name in asking else []
        return [each for each in lacking if escalating or each.questions[0].model == judged.judgment.model]

    return score(job, session, reviews, wanted=wanted, seen_as=seen_as)
