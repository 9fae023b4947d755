"""Turning the two models' scores into a distribution over a question's answers.

The constants here are part of what `local:small-1` means: stored answers rest on them, so changing one
calls for a new model name.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from itertools import compress
from threading import Event

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from hunch.engines.local.catalog import MINILM, EntailmentModel
from hunch.engines.local.encoder import SentenceEncoder
from hunch.engines.local.entailment import Entailment
from hunch.engines.local.runtime import Floats, loaded
from hunch.engines.local.wording import Wording

Doubles = NDArray[np.float64]

# A cosine divided by this is a logit.
COSINE_TEMPERATURE = 0.06
# The slower entailment model weighs only the options within this many logits of the nearest, and only so
# many of them. Weighing more gains almost nothing.
SHORTLIST_GAP = 2.0
SHORTLIST_SIZE = 8
CHOICE_TEMPERATURE = 2.0
# No text resembles "anything else". These floors let `none_of_these` win when every option scores less.
NONE_SIMILARITY = 0.15 / COSINE_TEMPERATURE
NONE_LOG_ODDS = -4.0
SCORE_SIMILARITY_WEIGHT = 0.5
SCORE_TEMPERATURE = 3.0


# An example's vote is exp((cosine − level) / temperature), where the models' own answer counts as 1.
VOTE_LEVEL, VOTE_TEMPERATURE = 0.7, 0.04
LABEL_NOISE = 0.02
_REMEMBERED_EXAMPLES = 20_000
_remembered: dict[str, Floats] = {}


class Ask(Struct, frozen=True):
    text: str
    wording: Wording
    # Labelled texts, each with the position of its label.
    examples: Sequence[tuple[str, int]] = ()


class Scored(Struct, frozen=True):
    # In the order of the question's labels.
    probabilities: list[float]
    truncated: bool


def score(
    asks: Sequence[Ask], model: EntailmentModel, notify: Callable[[str], None], stop: Event
) -> list[Scored]:
    """The distribution for each ask. A model is loaded only if one of them needs it."""
    scored = _unaided([(ask.text, ask.wording) for ask in asks], model, notify, stop)
    texts = {text for ask in asks if ask.examples for text in (ask.text, *dict(ask.examples))}
    vectors = _example_vectors(texts, notify, stop) if texts else {}
    return [_voted(ask, own, vectors) if ask.examples else own for ask, own in zip(asks, scored)]


def _voted(ask: Ask, unaided: Scored, vectors: Mapping[str, Floats]) -> Scored:
    cosines = np.array([vectors[text] @ vectors[ask.text] for text, _ in ask.examples], dtype=float)
    weights = np.exp((cosines - VOTE_LEVEL) / VOTE_TEMPERATURE)
    votes = np.bincount([place for _, place in ask.examples], weights, len(unaided.probabilities))
    shares = (votes + unaided.probabilities) / (weights.sum() + 1)
    # Even the same words may have been labelled wrongly.
    return Scored(
        ((1 - LABEL_NOISE) * shares + LABEL_NOISE * np.array(unaided.probabilities)).tolist(),
        unaided.truncated,
    )


def _unaided(
    asks: Sequence[tuple[str, Wording]], model: EntailmentModel, notify: Callable[[str], None], stop: Event
) -> list[Scored]:
    texts = list(dict.fromkeys(text for text, wording in asks if wording.phrases))
    vectors: dict[str, Floats] = {}
    cut: set[str] = set()
    if texts:
        encoder = loaded(SentenceEncoder, MINILM, notify)
        encoded = encoder.encode(texts, stop)
        vectors, cut = dict(zip(texts, encoded.vectors)), set(compress(texts, encoded.truncated))

    similarities = [
        _similarities(_phrase_vectors(encoder, wording.phrases) @ vectors[text], wording)
        if wording.phrases
        else np.zeros(1)
        for text, wording in asks
    ]
    shortlists = [_shortlist(*ask, similarity) for ask, similarity in zip(asks, similarities)]
    pairs_of = [
        [(text, wording.statements[index]) for index in shortlist]
        for (text, wording), shortlist in zip(asks, shortlists)
    ]
    pairs = list(dict.fromkeys(pair for own in pairs_of for pair in own))
    support = dict(zip(pairs, loaded(Entailment, model, notify).support(pairs, stop))) if pairs else {}

    scored = []
    for (text, wording), similarity, shortlist, own in zip(asks, similarities, shortlists, pairs_of):
        log_odds = np.array([support[pair].log_odds for pair in own])
        probabilities = _distribution(text, wording, similarity, shortlist, log_odds)
        truncated = (bool(wording.phrases) and text in cut) or any(support[pair].truncated for pair in own)
        scored.append(Scored(probabilities.tolist(), truncated))
    return scored


def _similarities(cosines: Floats, wording: Wording) -> Doubles:
    logits = cosines.astype(np.float64) / COSINE_TEMPERATURE
    if wording.none is not None:
        logits[wording.none] = max(logits[wording.none], NONE_SIMILARITY)
    return logits


def _shortlist(text: str, wording: Wording, similarity: Doubles) -> list[int]:
    """The statements for the entailment model to weigh."""
    if wording.type != "choice":
        return list(range(len(wording.statements)))
    nearest = np.argsort(-similarity, kind="stable")[:SHORTLIST_SIZE]
    rivals: list[int] = nearest[similarity[nearest] >= similarity.max() - SHORTLIST_GAP].tolist()
    return rivals if text and len(rivals) > 1 else []


def _distribution(
    text: str, wording: Wording, similarity: Doubles, shortlist: list[int], log_odds: Doubles
) -> Doubles:
    if wording.type == "noul":
        return _softmax(np.array([log_odds[0], 0.0]))
    if not text:
        # The models would favour some option even here.
        count = len(wording.phrases)
        return np.full(count, 1 / count) if wording.none is None else np.eye(count)[wording.none]
    if wording.type == "score":
        return _softmax((log_odds + SCORE_SIMILARITY_WEIGHT * similarity) / SCORE_TEMPERATURE)
    probabilities = _softmax(similarity)
    if shortlist:
        floors = [NONE_LOG_ODDS if index == wording.none else -np.inf for index in shortlist]
        shares = _softmax((similarity[shortlist] + np.maximum(log_odds, floors)) / CHOICE_TEMPERATURE)
        probabilities[shortlist] = probabilities[shortlist].sum() * shares
    return probabilities


def _softmax(logits: Doubles) -> Doubles:
    weights = np.exp(logits - logits.max())
    shares: Doubles = weights / weights.sum()
    return shares


@lru_cache(maxsize=256)
def _phrase_vectors(encoder: SentenceEncoder, phrases: tuple[str, ...]) -> Floats:
    return encoder.embed(phrases)


def _example_vectors(texts: set[str], notify: Callable[[str], None], stop: Event) -> Mapping[str, Floats]:
    """The same examples go with many rows, so their vectors are kept."""
    global _remembered
    known = _remembered = {} if len(_remembered) > _REMEMBERED_EXAMPLES else _remembered
    new = [text for text in texts if text not in known]
    known.update(zip(new, loaded(SentenceEncoder, MINILM, notify).embed(new, stop)))
    return known
