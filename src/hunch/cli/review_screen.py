"""Walking the review queue: single keys at a terminal, or one line for each card from a pipe."""

import os
import shutil
import sys
import time
from collections.abc import Sequence

import click

from hunch.evaluate.cards import BOTH_OK, Card, Decision, Item, Option
from hunch.evaluate.queue import NotOfferedError, ReviewQueue
from hunch.labels.reviews import AMBIGUOUS, NEEDS_CONTEXT, Verdict
from hunch.report.review import card_lines, estimate_text, keys_lines, option_lines, verdict_text
from hunch.report.text import excerpt, printable

SKIP, UNDO, QUIT, MORE = "skip", "undo", "quit", "more"
_COMMANDS = {"b": BOTH_OK, "a": AMBIGUOUS, "c": NEEDS_CONTEXT, "s": SKIP, "u": UNDO, "q": QUIT, "m": MORE}
_DIGITS = "123456789"
_LIKELIEST = 5
# An Enter this soon after another key is the habit of typing "1⏎". It must not accept the next card unread.
_HABIT_SECONDS = 0.4


class Walk:
    def __init__(self, queue: ReviewQueue, reviewer: str, limit: int | None) -> None:
        self._queue, self._reviewer, self._limit = queue, reviewer, limit
        self._at_terminal = sys.stdin.isatty()
        self._last_key_at = 0.0
        # The cards dealt with so far, with None for one that was skipped.
        self._done: list[tuple[Item, Verdict | None]] = []
        self._notes: list[str] = []

    @property
    def saved(self) -> list[Verdict]:
        return [verdict for _, verdict in self._done if verdict]

    def run(self) -> None:
        try:
            while self._step():
                pass
        except (EOFError, KeyboardInterrupt):
            click.echo()

    def _step(self) -> bool:
        """Deal with one card. False when the walk is over."""
        skipped = [item for item, verdict in self._done if not verdict]
        listing = self._queue.listing(1, without=skipped)
        total = len(self._done) + sum(listing.counts.values())
        total = total if self._limit is None else min(total, self._limit)
        if len(self._done) < total:
            item = listing.items[0]
            reply = self._ask(self._queue.card(item), f"{len(self._done) + 1:,} of {total:,}")
        elif self._at_terminal and self._done:
            self._show([*self._notes, "That was the last card. u undo · any other key ends"])
            reply = UNDO if self._key().lower() == "u" else QUIT
        else:
            return False
        self._notes = []
        try:
            if reply == UNDO:
                self._undo()
            elif reply == SKIP:
                self._done.append((item, None))
            elif isinstance(reply, Decision):
                self._record(item, reply)
        except NotOfferedError as error:
            self._notes = [f"not saved: {error}"]
        return reply != QUIT

    def _record(self, item: Item, decision: Decision) -> None:
        verdict = self._queue.record(item, decision, self._reviewer)
        self._done.append((item, verdict))
        self._notes = [f"saved {verdict_text(verdict)}"]
        if estimate := self._queue.estimate(item.question):
            self._notes.append(estimate_text(item.question, estimate))

    def _undo(self) -> None:
        if not self._done:
            self._notes = ["nothing to undo here; `hunch review --undo` takes back an earlier verdict"]
        elif verdict := self._done.pop()[1]:
            self._queue.undo(verdict)
            self._notes = [f"undid {verdict_text(verdict)}"]

    def _ask(self, card: Card, position: str) -> Decision | str:
        options, whole = (
            _keyed(card, card.options if _are_digits(card) else card.likeliest(_LIKELIEST)),
            False,
        )
        while True:
            width = min(shutil.get_terminal_size().columns, 100)
            self._show(
                [
                    *card_lines(card, position, width, whole),
                    *option_lines(options, width, whole),
                    "",
                    *keys_lines(card, list(options), width),
                    *map(printable, self._notes),
                ]
            )
            typed = self._read()
            reply = self._meaning(typed, card, options)
            self._notes = []
            if reply == MORE:
                whole = not whole
            elif reply:
                return reply
            elif typed.startswith("/") and (found := card.search(typed[1:])):
                # The marked options stay in sight, since Enter and `b` refer to them.
                room = len(_DIGITS) - len(marked := card.likeliest(0))
                options = _keyed(card, list(dict.fromkeys([*found[:room], *marked])))
                if len(found) > room:
                    self._notes = [f"{room} of {len(found)} matches; add a word to narrow them"]
            elif typed.startswith("/"):
                self._notes = [f"no option matches {excerpt(typed[1:])!r}"]
            else:
                self._notes = [f"{excerpt(typed) or 'Enter'} is not a choice here"]

    def _meaning(self, typed: str, card: Card, options: dict[str, Option]) -> Decision | str | None:
        item = card.item
        if not typed:
            return item.agreement
        # A line may name an option. That comes before a command, which can always be spelled out.
        names = [] if self._at_terminal else [option.label for option in card.options]
        if typed in names:
            return item.pick(typed)
        if typed in options:
            return item.pick(options[typed].label)
        command = _COMMANDS.get(typed.lower(), typed.lower())
        may_be_label = not self._at_terminal or (card.is_yes_or_no and typed in ("y", "n"))
        if may_be_label and (labels := self._queue.labels(item.question, typed)):
            return item.pick(*labels)
        return command if command in (SKIP, UNDO, QUIT, MORE) else item.decisions.get(command)

    def _show(self, lines: list[str]) -> None:
        if self._at_terminal and self._done:
            click.clear()
        click.echo("\n".join(["", *lines]), color=False if os.environ.get("NO_COLOR") else None)

    def _read(self) -> str:
        if not self._at_terminal:
            return input("> ").strip()
        key = self._key()
        if not key.startswith("/"):
            return key
        click.echo(f"type some words, then Enter {printable(key)}", nl=False)
        return key + input()

    def _key(self) -> str:
        """A key, or "" for Enter."""
        while True:
            key = click.getchar()
            if key.strip():
                self._last_key_at = time.monotonic()
                return key.strip()
            if not key:
                raise EOFError
            if key[0] in "\r\n" and time.monotonic() - self._last_key_at > _HABIT_SECONDS:
                return ""


def _are_digits(card: Card) -> bool:
    return all(len(option.label) == 1 and option.label.isdigit() for option in card.options)


def _keyed(card: Card, options: Sequence[Option]) -> dict[str, Option]:
    """Options named 1 to 5 are picked by their names, so that 4 never means anything but 4."""
    keys = [option.label for option in options] if _are_digits(card) else _DIGITS
    return dict(zip(keys, options))
