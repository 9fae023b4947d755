"""Which of one question's rows wait for a verdict, and in what order.

It depends only on the rows and the verdicts so far, so every process and every page sees one queue.
"""

from collections.abc import Mapping
from functools import cached_property
from hashlib import sha256

import numpy as np
from msgspec.json import encode
from numpy.typing import NDArray

from hunch.evaluate.gold import Key
from hunch.labels.reviews import AUDIT, DISPUTED, SHADOW, UNCERTAIN, Verdict
from hunch.runner.batch import taken
from hunch.stats.rates import Bools, Floats, weights_or_ones
from hunch.stats.spot_checks import draw_spot_checks, spot_check_chances

Positions = NDArray[np.intp]


class QueueOrder:
    def __init__(self, key: Key, differing: Positions) -> None:
        """`differing` are the rows to which the other version gives another label."""
        self._key, self._name = key, key.answers.question.name
        answers = key.answers
        # An engine's accuracy cannot be measured on rows that it learnt from.
        self._drawable = answers.answered & ~key.scored.learnt
        self._chosen = {
            SHADOW: differing,
            DISPUTED: _ascending(key.known & ~key.agrees, -answers.confidence),
            UNCERTAIN: _ascending(~key.known & answers.unsure, answers.confidence),
        }
        # A uniform draw leaves out the disputed rows, which are all queued anyway.
        self._strata = [
            each for each in (self._drawable & key.agrees, self._drawable & ~key.known) if each.any()
        ]

    def waiting(self, verdicts: Mapping[int, Verdict], audit: int, stratified: bool) -> dict[str, Positions]:
        """By kind, in the order to show them. A row appears once."""
        free = self._key.answers.answered
        free[list(verdicts)] = False
        audited = np.array([row for row, verdict in verdicts.items() if verdict.kind == AUDIT], dtype=np.intp)
        audited = audited[self._drawable[audited]]
        kinds = (AUDIT, SHADOW, DISPUTED, UNCERTAIN) if stratified else (SHADOW, DISPUTED, AUDIT, UNCERTAIN)
        waiting = {}
        for kind in kinds:
            if kind == AUDIT:
                rows = (self._stratified if stratified else self._uniform)(free, audited, audit)
            else:
                rows = self._chosen[kind][free[self._chosen[kind]]]
            free[rows] = False
            waiting[kind] = rows
        return waiting

    @cached_property
    def chances(self) -> Floats:
        weights = self._drawable * weights_or_ones(self._key.scored.weights, len(self._drawable))
        return spot_check_chances(self._key.answers.confidence, weights, agrees=self._key.agrees)

    def _stratified(self, free: Bools, audited: Positions, audit: int) -> Positions:
        return self._drawn[free[self._drawn]][: max(audit - len(audited), 0)]

    @cached_property
    def _drawn(self) -> Positions:
        """One long draw, which later rounds continue. New chances, as from a new model, start a new one."""
        seed = sha256(self._name.encode() + self.chances.astype(np.float32).tobytes()).digest()
        return draw_spot_checks(self.chances, self._drawable, len(self.chances), int.from_bytes(seed))

    def _uniform(self, free: Bools, audited: Positions, audit: int) -> Positions:
        """Rows that agree with the key and rows without one are estimated apart, so each gets its share."""
        strata = self._strata
        if not audit or not strata:
            return audited[:0]
        first = max(1, min(audit - 1, round(audit * strata[0].sum() / (strata[0] | strata[-1]).sum())))
        shares = [audit] if len(strata) == 1 else [first, max(1, audit - first)]
        shuffled, drawn = self._shuffled, np.zeros(len(free), dtype=bool)
        for stratum, share in zip(strata, shares):
            drawn[shuffled[(stratum & free)[shuffled]][: max(share - stratum[audited].sum(), 0)]] = True
        return shuffled[drawn[shuffled]]

    @cached_property
    def _shuffled(self) -> Positions:
        """By a hash of each id, so that adding or sorting rows does not change the others' order."""
        rows = np.flatnonzero(self._strata[0] | self._strata[-1])
        start = b"[%s, " % encode(self._name)
        digests = b"".join(
            [
                sha256(start + encode(each) + b"]").digest()
                for each in taken(self._key.scored.ids, rows.tolist())
            ]
        )
        return rows[np.argsort(np.frombuffer(digests, ">u8")[::4].astype(np.uint64))]


def _ascending(mask: Bools, values: Floats) -> Positions:
    rows = np.flatnonzero(mask)
    return rows[np.argsort(values[rows], kind="stable")]
