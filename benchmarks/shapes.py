"""Projects of unusual shapes, for the suites `shapes` and `everything`."""

import csv
import random
from collections.abc import Callable
from typing import NamedTuple

from benchmarks.workspace import QUESTIONS, SPEC, tickets


class Shape(NamedTuple):
    rows: int
    specs: list = (SPEC,)
    # What becomes of each row.
    change: Callable = dict

    def write(self, place, rows, distinct=None):
        """With `distinct`, the rows repeat that many texts."""
        for spec in self.specs:
            place.write_spec(spec, f"{spec['judgment']}.yml")
        made = tickets(rows)
        if distinct:
            chance, texts = random.Random(0), [row["text"] for row in tickets(distinct)]
            made = (row | {"text": chance.choice(texts)} for row in made)
        with (place.folder / "rows.csv").open("w", newline="", encoding="utf-8") as file:
            writer = csv.DictWriter(file, self.change(next(tickets(1))))
            writer.writeheader()
            writer.writerows(map(self.change, made))


def _is_it(numbers):
    return {f"q{n}": QUESTIONS["urgent"] | {"instructions": f"Is it {n}?"} for n in numbers}


_MANY_OPTIONS = QUESTIONS["team"] | {"criteria": {f"o{n}": f"Kind {n}" for n in range(255)}}
_GRAPH = [SPEC] + [
    SPEC
    | {"judgment": f"j{n}", "source": f"ref({f'j{n // 2}' if n > 1 else 'triage'})", "questions": _is_it([n])}
    for n in range(1, 50)
]

SHAPES = {
    "the usual": Shape(30_000),
    "long texts": Shape(5_000, change=lambda row: row | {"text": row["text"] * 100}),
    "100 columns": Shape(20_000, change=lambda row: row | {f"c{n}": row["id"] for n in range(97)}),
    "50 questions": Shape(4_000, [SPEC | {"questions": _is_it(range(50))}]),
    "255 options": Shape(10_000, [SPEC | {"questions": {"q": _MANY_OPTIONS}}]),
    "50 judgments": Shape(2_000, _GRAPH),
    "heavy redaction": Shape(
        30_000,
        [SPEC | {"redact": ["secrets", "emails", "home", r"order \d+"]}],
        lambda row: row | {"text": f"{row['text']} From a@example.com in /home/someone/notes. " * 3},
    ),
    "non-Latin text": Shape(
        30_000, change=lambda row: row | {"text": "".join(chr(0x4E00 + ord(c)) for c in row["text"])}
    ),
}
