"""A folder with one spec of three questions, generated support tickets, and a store."""

import csv
import json
import random
import shutil
import sqlite3
from contextlib import closing
from hashlib import sha256

import yaml

from hunch.rows.export import write_rows
from tests.doubles.jev import wire_answer

MODEL = "jev-1.13.0"
SPEC_FILE = "triage.yml"
TEAMS = {
    "billing": "Charges, invoices and refunds",
    "technical": "Bugs, outages and errors",
    "account": "Signing in, profile and access",
    "shipping": "Delivery and returns",
    "other": "Anything else",
}
QUESTIONS = {
    "team": {"type": "choice", "instructions": "Which team should handle this ticket?", "criteria": TEAMS},
    "urgent": {"type": "noul", "instructions": "Does the customer need an answer today?"},
    "anger": {
        "type": "score",
        "instructions": "How upset is the customer?",
        "criteria": ["calm", "annoyed", "furious"],
    },
}
SPEC = {
    "judgment": "triage",
    "model": MODEL,
    "source": "rows.csv",
    "key": "id",
    "state": ["text"],
    "questions": QUESTIONS | {"team": QUESTIONS["team"] | {"act": 0.8}},
}
_PROSE = (
    "I was charged twice for my order and the refund has not arrived, please help. The app crashes when "
    "we export a report since the last update. My parcel shows as delivered but nobody came. Cannot sign "
    "in after changing my password, and the reset email never comes. Thanks for the café voucher!"
)


def tickets(count):
    """The same distinct rows every time, about 130 characters each."""
    chance, words = random.Random(0), _PROSE.split()
    for number in range(count):
        text = " ".join(chance.choices(words, k=chance.randint(10, 34)))
        yield {"id": f"t{number}", "text": f"{text} (order {number})", "gold": chance.choice(list(TEAMS))}


class Workspace:
    def __init__(self, folder):
        self.folder = folder
        self.store = folder / ".hunch" / "store.sqlite"

    def create(self, rows, spec=SPEC):
        """Start afresh, with no store."""
        shutil.rmtree(self.folder, ignore_errors=True)
        self.folder.mkdir(parents=True)
        self.write_spec(spec)
        self.write_rows(rows)
        return self

    def write_spec(self, spec, name=SPEC_FILE):
        (self.folder / name).write_text(yaml.safe_dump(spec, sort_keys=False), encoding="utf-8")

    def write_rows(self, count):
        with (self.folder / "rows.csv").open("w", newline="", encoding="utf-8") as file:
            writer = csv.DictWriter(file, ["id", "text", "gold"])
            writer.writeheader()
            writer.writerows(tickets(count))

    def convert_rows(self, suffix):
        with (self.folder / "rows.csv").open(newline="", encoding="utf-8") as file:
            header, *rows = csv.reader(file)
        write_rows(self.folder / f"other.{suffix}", header, [rows], [])

    def clear_store(self):
        shutil.rmtree(self.store.parent, ignore_errors=True)

    def store_bytes(self):
        """The size of the store's pages, wherever in the database or its log they lie."""
        with closing(sqlite3.connect(self.store)) as store:
            query = "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size"
            return store.execute(query).fetchone()[0]

    def add_hunch_ai_answers(self, count, questions=QUESTIONS):
        """Put the double's answers into a store that hunch-ai made, far sooner than its `run` would."""

        def answers():
            for row in tickets(count):
                state = {"text": row["text"]}
                for question in questions.values():
                    asked = json.dumps(
                        {"model": MODEL, "state": state, "question": question}, ensure_ascii=False
                    )
                    answer = json.dumps(wire_answer(MODEL, state, question))
                    yield sha256(asked.encode()).hexdigest(), MODEL, answer

        with closing(sqlite3.connect(self.store)) as store, store:
            store.executemany(
                "INSERT OR REPLACE INTO answers (key, model, answer, input_tokens, created_at)"
                " VALUES (?, ?, ?, 140.0, datetime('now'))",
                answers(),
            )
