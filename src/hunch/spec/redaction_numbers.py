"""Finds card numbers, bank accounts and phone numbers. Every pattern has a bounded length."""

import re
from collections.abc import Callable

# Numbers pasted from a web page or a PDF are often grouped by no-break spaces.
_GAP = "[ .\u00a0\u202f-]"
_GROUP = re.compile(r"[^\W_]+")

_CARD = re.compile(
    rf"[2-6](?<!\d.)(?<!\d\..)\d{{3}}(?:\d{{9,15}}|(?:{_GAP}\d{{3,6}}){{2,4}})(?!\d)",
)
_IBAN = re.compile(rf"\b[A-Za-z]{{2}}[0-9]{{2}}(?:{_GAP}?[A-Za-z0-9]){{11,30}}\b")
_DATE = r"\d\d?[./-]\d\d?[./-]\d{4}|\d\d[./-]\d\d[./-]\d\d(?![./-]?\d)"
_PHONE = re.compile(
    rf"""(?=[+(\d]) (?<![\w+]) (?<!\d[.,/-]) (?:
        \(? (?:\+|00) \ ? [1-9] (?: \)? {_GAP}? \(? \d ){{7,14}}                         # international
      | (?:1 {_GAP}?)? (?: \(\d{{3}}\) {_GAP}? | \d{{3}} {_GAP} ) \d{{3}} {_GAP} \d{{4}}  # North American
      | [2-9] \d\d [2-9] \d{{6}}                                                         # the same, unbroken
      | (?!{_DATE}) \(? 0 [1-9] (?: \)? (?:{_GAP}|/)? \d ){{7,10}}                       # with a trunk 0
    ) (?!\d)""",
    re.VERBOSE,
)


def without_cards(text: str) -> str:
    return _without_valid(text, _CARD, _is_card, "[CARD]")


def without_ibans(text: str) -> str:
    return _without_valid(text, _IBAN, _is_iban, "[IBAN]")


def without_phones(text: str) -> str:
    return _PHONE.sub("[PHONE]", text)


def _is_card(digits: str) -> bool:
    """Luhn's check: double every second digit from the right, and add up all the digits."""
    if not 13 <= len(digits) <= 19:
        return False
    doubled = sum(sum(divmod(2 * int(digit), 10)) for digit in digits[-2::-2])
    return (doubled + sum(map(int, digits[::-2]))) % 10 == 0


def _is_iban(code: str) -> bool:
    """ISO 13616: with its first four characters moved to the end and letters as 10 to 35, it is 1 mod 97."""
    # Without the count of digits, one in 97 phrases such as "PS12 will not start today" would pass.
    if len(code) < 15 or sum(map(str.isdigit, code)) < 8:
        return False
    return int("".join(str(int(character, 36)) for character in code[4:] + code[:4])) % 97 == 1


def _without_valid(text: str, pattern: re.Pattern[str], is_valid: Callable[[str], bool], label: str) -> str:
    """A match may run on into the next word or number, so each of its groups is tried as the last.

    Matches that overlap are hidden together: a neighbour that passes the check by chance exposes nothing.
    """
    kept, hidden_to, position = [], 0, 0
    while match := pattern.search(text, position):
        code, end = "", 0
        for group in _GROUP.finditer(text, *match.span()):
            code += group[0]
            end = group.end() if is_valid(code) else end
        if end > hidden_to:
            if match.start() >= hidden_to:
                kept += [text[hidden_to : match.start()], label]
            hidden_to = end
        position = match.start() + 1
    return "".join(kept) + text[hidden_to:]


FINDERS = {"cards": without_cards, "ibans": without_ibans, "phones": without_phones}
