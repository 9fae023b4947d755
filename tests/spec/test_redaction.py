import json
import pickle
import random
import re
from pathlib import Path

import pytest

from hunch.errors import SpecError
from hunch.spec import redaction
from hunch.spec.redaction import SETS, redactor_for, rule_problem
from hunch.values import JsonText, cell_text

PAGE = (Path(__file__).parents[2] / "docs/reference/redaction.md").read_text(encoding="utf-8")
EVERYTHING = redactor_for(tuple(SETS))


def redact(text, *rules):
    return redactor_for(rules).text(text)


def test_the_documented_examples_hold():
    table = PAGE.partition("| Rule | Before | After |")[2].partition("\n\n")[0]
    examples = re.findall(r"^\| `(.+)` \| `(.+)` \| `(.+)` \|$", table, re.MULTILINE)
    assert {rule for rule, _, _ in examples} > set(SETS)
    for rule, before, after in examples:
        assert redact(before, rule) == after


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("a -----BEGIN EC PRIVATE KEY-----\r\nx\r\n-----END EC PRIVATE KEY----- b", "a [PRIVATE_KEY] b"),
        ("sk-" + "a" * 16, "[SECRET]"),
        (json.dumps("keys:\nsk-" + "a" * 16), '"keys:\\n[SECRET]"'),
        ('PASSWORD=$(rm -rf a) TOKEN="$(cat${IFS}b)"', 'PASSWORD=$(rm -rf a) TOKEN="$(cat${IFS}b)"'),
        ("AKIA" + "A" * 17, "[SECRET]A"),
        ("BEARER\n" + "a." * 8 + "==", "BEARER [SECRET]"),
        ('{"my-Token_2": "12345678", "n": 1}', '{"my-Token_2": "[SECRET]", "n": 1}'),
        ("f" * 32 + " " + "z/" * 24 + "===", "[BLOB] [BLOB]="),
        ("DB_PASSWORD=x next", "DB_PASSWORD=[SECRET] next"),
        ("passwd='correct horse' next", "passwd='[SECRET]' next"),
        ('password = "a b', 'password = "[SECRET] b'),
        (r"{\"password\": \"abc\"}", r"{\"password\": \"[SECRET]\"}"),
        ("Uid=a;Pwd=b", "Uid=a;Pwd=[SECRET]"),
        ("redis://:p@ss@host:6379/0", "redis://:[SECRET]@host:6379/0"),
        ("https://" + "z" * 20 + "@host/x", "https://[SECRET]@host/x"),
        ("/x?a=1&access_token=abc b", "/x?a=1&access_token=[SECRET] b"),
        ("a@b.c+d@e.f", "[EMAIL][EMAIL]"),
        ("/Users/ann b /home/é/x", "~ b ~/x"),
        ("4111111111111111, 3782-822463-10005", "[CARD], [CARD]"),
        ("4111 1111 1111 1111 123", "[CARD] 123"),
        ("de89370400440532013000 or BE68 5390 0754 7034 from me", "[IBAN] or [IBAN] from me"),
        ("+44 (0)20 7946 0958, 020 7946 0958; 1-202-555-0143", "[PHONE], [PHONE]; [PHONE]"),
        ("+12025550143 or 06.12.34.56.78 or 2025550143", "[PHONE] or [PHONE] or [PHONE]"),
        ("a\r\nb\rc", "a\nb\nc"),
    ],
)
def test_what_the_sets_hide(before, after):
    assert EVERYTHING.text(before) == after
    assert EVERYTHING.text(after) == after


@pytest.mark.parametrize(
    "text",
    [
        "I forgot my password and my token: lost",
        "password_attempts: 3, password == other, password=''",
        "task-" + "a" * 16,
        "ssh://git@host/repo http://host:8080?to=a@b",
        "4111 1111 1111 1112 and GB82WEST12345698765433",
        "2026-01-02 10:30:00, 01.02.2026 10:30, 192.168.100.200, 1767348000000",
        "0.4111111111111111 costs 1,234,567.89 or +15.50, order 12345678",
    ],
)
def test_ordinary_text_is_left_alone(text):
    assert EVERYTHING.text(text) == text


def test_a_card_is_hidden_whatever_number_stands_before_it():
    for number in range(2000, 2100):
        assert "1111" not in redact(f"{number} 4111 1111 1111 1111", "cards")


def test_rules_apply_in_the_order_listed():
    assert redact("ann@example.com", "emails", "ann") == "[EMAIL]"
    assert redact("ann@example.com", "ann", "emails") == "[REDACTED]@example.com"


def test_phones_cannot_break_up_a_card():
    assert redact("4000 0566 5566 5556", "phones", "cards") == "[CARD]"


def test_emails_match_the_plain_but_quadratic_pattern():
    rng, plain = random.Random(0), re.compile(r"\b[\w.+-]+@[\w-]+(?:\.[\w-]+)+\b")
    texts = ["".join(rng.choices(["a", "é", "b.c", *"@@.+- "], k=12)) for _ in range(5000)]
    assert redactor_for(("emails",)).cells(texts) == [plain.sub("[EMAIL]", text) for text in texts]


def test_skipping_cells_by_their_hints_hides_all_that_the_patterns_would():
    chance, steps = random.Random(0), SETS["secrets"]()
    names = ["password", "PASSWD", "paſſphrase", ";pwd", "apİ_key", "Token", "secret", "-İd", "_x"]
    pieces = [*names, *"=:\"'\\ \t\n.", "= ", '": "', "hunter2", "0123456789"]
    cells = ["".join(chance.choices(pieces, k=chance.randint(2, 7))) for _ in range(20_000)]
    expected = cells
    for step in steps:
        expected = list(map(step.apply, expected))
    assert expected != cells and list(redactor_for(("secrets",)).cells(cells)) == expected


def test_a_cell_does_not_depend_on_its_neighbours():
    rng = random.Random(0)
    pieces = [
        "ToKeN",
        "paſſword",
        "apİkey",
        "Bearer ",
        "://",
        "?sig",
        "a.b",
        "/home/",
        "sk-",
        "f" * 16,
        "4111",
    ]
    texts = ["".join(rng.choices([*pieces, *'=:@" \r\n'], k=6)) for _ in range(3000)]
    assert EVERYTHING.cells(texts) == [EVERYTHING.text(text) for text in texts]


@pytest.mark.parametrize(
    "unit", ["token-", "a-", "a.", "@a.-", "-----BEGIN PRIVATE KEY-----", "bearer ", "://a:", "?a_", "0", " "]
)
def test_long_repeats_finish(unit):
    """A pattern that rescans its run would need many minutes here."""
    text = "token password :// @ bearer key= " + unit * (300_000 // len(unit)) + " ann@example.com"
    assert EVERYTHING.text(text).endswith(" [EMAIL]")


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ({"log": ["key:\nsk-" + "a" * 16]}, {"log": ["key:\n[SECRET]"]}),
        ({"db": {"Password": "x", "port": 1}}, {"db": {"Password": "[SECRET]", "port": 1}}),
        ({"tokens": ["12345678", "short"]}, {"tokens": ["[SECRET]", "short"]}),
        ({"password": "", "passwd": None}, {"password": "", "passwd": None}),
        ({"a@b.c": 1, "d@e.f": 2}, {"[EMAIL]": 1, "[EMAIL] (2)": 2}),
        ([4111111111111111, '/home/ann"'], ["[CARD]", "~"]),
    ],
)
def test_nested_values_are_redacted_inside(before, after):
    plain, nested = EVERYTHING.cells(["a@b.c", cell_text(before)])
    assert (plain, type(nested), nested) == ("[EMAIL]", JsonText, cell_text(after))


@pytest.mark.parametrize("rule", [r'"ssn": "\d+"', "ssn.*", r"^\d+$"])
def test_own_patterns_reach_nested_values(rule):
    redacted = redact(cell_text({"ssn": "123"}), rule)
    assert "123" not in redacted
    assert "[REDACTED]" in str(json.loads(redacted))


def test_a_runaway_pattern_stops_with_an_error(monkeypatch):
    monkeypatch.setattr(redaction, "RULE_SECONDS", 0.05)
    with pytest.raises(SpecError, match="was not sent"):
        redact("a" * 80 + "!", "(a|aa)+$")


@pytest.mark.parametrize(
    ("rule", "cause"),
    [
        ("email", "'emails'"),
        ("Secrets", "'secrets'"),
        ("e-mail", "'emails'"),
        ("IBAN", "'ibans'"),
        ("credit_cards", "'cards'"),
        ("phone numbers", "'phones'"),
        ("secrets, emails", "'secrets' and 'emails'"),
        ("(", "not a valid regex"),
        (r"\d*", "matches empty text"),
        ("(?:a{1000}){1000}", "multiply"),
    ],
)
def test_unusable_rules_are_named_and_never_run(rule, cause):
    assert cause in rule_problem(rule)
    with pytest.raises(SpecError, match=cause):
        redactor_for((rule,))


@pytest.mark.parametrize("rule", [*SETS, "Acme", "Project Falcon", "(?:email)", r"(\d{4} ){3}\d{4}"])
def test_usable_rules(rule):
    assert rule_problem(rule) is None


def test_redactors_are_values():
    assert redactor_for(()) is None
    redactor = redactor_for(("emails", r"\d+"))
    assert {pickle.loads(pickle.dumps(redactor))} == {redactor}
