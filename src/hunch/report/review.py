"""The review queue as a list, and one card as a screen."""

import textwrap
from collections.abc import Iterator, Mapping

from click import style

from hunch.evaluate.cards import BOTH_OK, Card, Item, Option
from hunch.evaluate.queue import Listing
from hunch.evaluate.sheet import Imported
from hunch.labels.reviews import AUDIT, DISPUTED, SHADOW, UNCERTAIN, Verdict
from hunch.report.figures import percent, span
from hunch.report.text import aligned, counted, excerpt, printable, short_path
from hunch.stats.rates import Estimate

REASONS = {
    SHADOW: "the versions differ",
    DISPUTED: "model ≠ answer key",
    AUDIT: "spot check",
    UNCERTAIN: "model unsure",
}
STATE_CHARS, INSTRUCTION_CHARS = 600, 300
_BAR = 10


def summary_lines(listing: Listing) -> Iterator[str]:
    counts = ", ".join(f"{count:,} {kind}" for kind, count in listing.counts.items() if count)
    yield f"review queue: {counts or 'nothing to review'}"
    if listing.unapplied:
        yield f"  no longer applying, as the text, question or option is gone: {counted(listing.unapplied, 'verdict')}"


def item_line(item: Item) -> str:
    other = f"against={item.against}" if item.against else f"gold={'|'.join(item.key) or '-'}"
    answer = f"{item.answer} {item.confidence:.2f}"
    line = f"  {item.kind:9} #{item.row_id:<6} {item.question:12} {answer:28} {other:24} "
    return line.replace("\n", " ") + excerpt(" ".join(item.state.values()))


def estimate_text(question: str, estimate: Estimate) -> str:
    return f"{question} is right {percent(estimate.value)} of the time (95%: {span((estimate.low, estimate.high))})"


def verdict_text(verdict: Verdict) -> str:
    said = " or ".join(verdict.labels) or verdict.verdict.replace("_", " ")
    return f"#{verdict.row_id} {verdict.question}: {said}"


def import_lines(imported: Imported) -> Iterator[str]:
    yield f"{counted(imported.saved, 'verdict')} saved to {short_path(imported.reviews)}"
    notes = {
        "replaced another verdict": imported.replaced,
        "already saved": imported.repeated,
        "left blank": imported.blank,
        "left out, as the row's text has changed since the export": imported.changed,
    }
    yield from (f"  {count:,} {what}" for what, count in notes.items() if count)
    if imported.passed_over:
        yield (
            f"  {counted(imported.passed_over, 'spot check')} passed over: "
            "leaving the hard rows out makes the estimate too high"
        )


def card_lines(card: Card, position: str, width: int, whole: bool) -> Iterator[str]:
    """All of a card but its options. Unless `whole`, long texts are cut."""
    item = card.item
    title = f"─── {position} · {item.question} · {REASONS[item.kind]} · #{excerpt(item.row_id, 30)} "
    yield style(printable(title).ljust(width, "─"), bold=True)
    for name, text in item.state.items():
        yield ""
        yield style(excerpt(name), dim=True)
        yield from _wrapped(text, None if whole else STATE_CHARS, width, "  ")
    yield ""
    for line in _wrapped(card.instructions, None if whole else INSTRUCTION_CHARS, width, ""):
        yield style(line, bold=True)


def option_lines(options: Mapping[str, Option], width: int, whole: bool) -> Iterator[str]:
    """`options` are by the key that picks them."""
    cells = [
        (key, excerpt(option.label, 50), ("█" * round(option.p * _BAR)).ljust(_BAR), f"{option.p:.2f}")
        for key, option in options.items()
    ]
    for line, option in zip(aligned(cells, "  "), options.values()):
        yield style(f"{line}  ← {', '.join(option.marks)}", fg="cyan") if option.marks else line
        for described in _wrapped(option.description, None if whole else 2 * width, width, " " * 7):
            yield style(described, dim=True)


def keys_lines(card: Card, keys: list[str], width: int) -> list[str]:
    item = card.item
    cut = len(card.instructions) > INSTRUCTION_CHARS or any(len(v) > STATE_CHARS for v in item.state.values())
    offered = {
        "Enter agree": item.agreement,
        f"{min(keys)}-{max(keys)} pick": True,
        "y yes · n no": card.is_yes_or_no,
        f"/ search {len(card.options)} options": len(card.options) > len(keys),
        "b both": BOTH_OK in item.decisions,
        "m more text": cut,
    }
    first = " · ".join(text for text, shown in offered.items() if shown)
    second = "c needs context · a ambiguous · s skip · u undo · q quit"
    lines = [first, second] if len(first) + len(second) + 3 > width else [f"{first} · {second}"]
    return [style(line, dim=True) for line in lines]


def _wrapped(text: str, limit: int | None, width: int, indent: str) -> Iterator[str]:
    if limit and len(text) > limit:
        text = text[:limit] + "…"
    for line in printable(text.expandtabs(4)).splitlines():
        yield from textwrap.wrap(line, width, initial_indent=indent, subsequent_indent=indent) or [""]
