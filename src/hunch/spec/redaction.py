"""Takes private text out of cells before they are hashed, sent or stored."""

import json
import re
from collections import Counter
from collections.abc import Callable, Sequence
from functools import lru_cache
from math import prod
from typing import Any

from hunch.errors import SpecError
from hunch.spec.redaction_sets import PASSWORD_NAME, SECRET, SECRET_NAME, SETS, SHORTEST_SECRET, Step, shape
from hunch.values import JsonText

__all__ = ["SETS", "Redactor", "redactor_for", "rule_problem"]

REDACTED = "[REDACTED]"
MAX_RULE_LENGTH = 20_000
MAX_REPEATS = 100_000
# A user's pattern may spend this long on one cell, and as long again for each million characters in it.
RULE_SECONDS = 2.0
# Cells are searched for hints this many at a time: few enough that most groups need few passes.
_GROUP = 32


class Redactor:
    """Applies rules in order. Two are equal when their rules are."""

    def __init__(self, rules: tuple[str, ...]) -> None:
        self.rules = rules
        self._steps: list[Step] = []
        self._own_steps: list[tuple[Step, _UserPattern]] = []
        for rule in _phones_last(rules):
            if rule in SETS:
                self._steps += SETS[rule]()
            else:
                pattern = _UserPattern(rule)
                self._steps.append(Step(pattern.redact))
                self._own_steps.append((self._steps[-1], pattern))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Redactor) and other.rules == self.rules

    def __hash__(self) -> int:
        return hash(self.rules)

    def __reduce__(self) -> tuple[Callable[..., Any], tuple[tuple[str, ...]]]:
        return redactor_for, (self.rules,)

    def __repr__(self) -> str:
        return f"Redactor({self.rules!r})"

    def text(self, text: str) -> str:
        return self._nested(text) if type(text) is JsonText else self._plain([text])[0]

    def cells(self, cells: Sequence[str]) -> Sequence[str]:
        if JsonText in map(type, cells):
            return list(map(self.text, cells))
        # A column such as an agent's request repeats its cells.
        distinct = list(dict.fromkeys(cells)) if len(cells) > 1 else cells
        redacted: list[str] = []
        for start in range(0, len(distinct), _GROUP):
            redacted += self._plain(distinct[start : start + _GROUP])
        if len(distinct) == len(cells):
            return redacted
        return list(map(dict(zip(distinct, redacted)).__getitem__, cells))

    def _plain(self, cells: Sequence[str]) -> Sequence[str]:
        joined = "\n".join(cells)
        if "\r" in joined:
            cells = [cell.replace("\r\n", "\n").replace("\r", "\n") for cell in cells]
        folded = joined.casefold()
        if steps := self._steps_for(joined, folded):
            folded_cells = list(map(str.casefold, cells))
            for step in steps:
                cells = step.apply_to(cells, folded_cells, folded)
        return cells

    def _steps_for(self, text: str, folded: str) -> list[Step]:
        """The passes that could match. No replacement creates a hint, so one look serves them all."""
        shaped = shape(text)
        return [step for step in self._steps if step.may_match(folded, shaped)]

    def _nested(self, cell: JsonText) -> JsonText:
        # An escape could hide a hint.
        steps = self._steps if "\\" in cell else self._steps_for(cell, cell.casefold())
        if not steps:
            return cell
        # A user's pattern may be written for the JSON itself, with a key and its value in one match.
        spanning = [step for step, pattern in self._own_steps if pattern.spans_a_pair(cell)]
        value = json.loads(cell)
        redacted = self._inside(value, [step for step in steps if step not in spanning], None)
        text = cell if redacted == value else json.dumps(redacted, ensure_ascii=False)
        for step in spanning:
            text = step.apply(text)
        # Such a match breaks the structure, so what is left becomes one JSON string.
        return JsonText(json.dumps(text, ensure_ascii=False) if spanning else text)

    def _inside(self, value: Any, steps: list[Step], shortest_secret: int | None) -> Any:
        """`shortest_secret` is set under a key that names a secret: a value so long is one."""
        if isinstance(value, list):
            return [self._inside(item, steps, shortest_secret) for item in value]
        if isinstance(value, dict):
            keys = _distinct([self._inside(key, steps, None) for key in value])
            items = [self._inside(item, steps, self._shortest_secret(key)) for key, item in value.items()]
            return dict(zip(keys, items))
        if value is None or isinstance(value, bool):
            return value
        text = written = str(value)
        if shortest_secret and len(text) >= shortest_secret:
            return SECRET
        for step in steps:
            text = step.apply(text)
        return value if text == written else text

    def _shortest_secret(self, key: str) -> int | None:
        if "secrets" not in self.rules:
            return None
        return 1 if PASSWORD_NAME.search(key) else SHORTEST_SECRET if SECRET_NAME.search(key) else None


def _phones_last(rules: tuple[str, ...]) -> list[str]:
    """Part of a card or an IBAN can look like a phone number, and hiding that first would expose the rest."""
    if "phones" not in rules:
        return list(rules)
    after = 1 + max(index for index, rule in enumerate(rules) if rule in ("phones", "cards", "ibans"))
    return [*(rule for rule in rules[:after] if rule != "phones"), "phones", *rules[after:]]


def _distinct(keys: list[str]) -> list[str]:
    """Numbers the keys that redaction made alike, so that none of their values is lost."""
    seen: Counter[str] = Counter()
    distinct = []
    for key in keys:
        seen[key] += 1
        distinct.append(key if seen[key] == 1 else f"{key} ({seen[key]})")
    return distinct


class _UserPattern:
    """A rule of the user's own. It runs on `regex`, which unlike `re` can give up on a match."""

    def __init__(self, rule: str) -> None:
        import regex

        if problem := rule_problem(rule):
            raise SpecError(problem)
        try:
            self._pattern = regex.compile(rule, regex.VERSION0)
        except (regex.error, RecursionError) as error:
            raise SpecError(f"redact rule {rule!r} is not a valid regex: {error}") from None

    def redact(self, text: str) -> str:
        return self._replace(text, REDACTED)

    def spans_a_pair(self, document: str) -> bool:
        return self._replace(document, lambda match: "" if '": ' in match[0] else match[0]) != document

    def _replace(self, text: str, replacement: str | Callable[[Any], str]) -> str:
        seconds = RULE_SECONDS * (1 + len(text) / 1e6)
        try:
            return str(self._pattern.sub(replacement, text, timeout=seconds))
        except TimeoutError:
            raise SpecError(
                f"redact rule {self._pattern.pattern!r} ran for {seconds:.0f} s on one cell of {len(text):,} "
                "characters, which was not sent; bound its repeats, as in {1,64}, and do not nest them"
            ) from None


@lru_cache(maxsize=256)
def redactor_for(rules: tuple[str, ...]) -> Redactor | None:
    return Redactor(rules) if rules else None


def rule_problem(rule: str) -> str | None:
    """Why a `redact` entry cannot be used, or None."""
    if rule in SETS:
        return None
    if len(rule) > MAX_RULE_LENGTH:
        return f"a redact rule has {len(rule):,} characters; the limit is {MAX_RULE_LENGTH:,}"
    if meant := _sets_meant(rule):
        return (
            f"redact rule {rule!r} is not a built-in set, so it would hide only that very text; did you mean "
            f"{' and '.join(map(repr, meant))}? To hide the text itself, write '(?:{rule})'"
        )
    try:
        pattern = re.compile(rule)
    except (re.error, OverflowError, RecursionError) as error:
        return f"redact rule {rule!r} is not a valid regex: {error}"
    if pattern.fullmatch(""):
        return f"redact rule {rule!r} matches empty text, so it would put {REDACTED} between all characters"
    if _forced_repeats(rule) > MAX_REPEATS:
        return f"redact rule {rule!r} has counts in braces that multiply to over {MAX_REPEATS:,}"
    return None


def _forced_repeats(rule: str) -> int:
    """An upper bound on the copies that `regex` makes of one item, as it unrolls each minimum count."""
    of_groups = prod(int(count) or 1 for count in re.findall(r"\)\s*\{(\d+)", rule))
    return of_groups * max([1, *map(int, re.findall(r"[^)]\{(\d+)", rule))])


_OTHER_NAMES = {
    "secrets": ("password", "token", "apikey", "credential"),
    "emails": ("emailaddress",),
    "home": ("homedir", "homepath", "homedirectory"),
    "cards": ("creditcard", "cardnumber", "creditcardnumber"),
    "phones": ("phonenumber", "telephone"),
    "ibans": (),
}


def _sets_meant(rule: str) -> list[str]:
    """The sets that a rule of plain words nearly names, as in `Email` or `secrets, emails`."""
    from difflib import get_close_matches

    if not re.fullmatch(r"[A-Za-z_, -]+", rule):
        return []
    names = {other: name for name, others in _OTHER_NAMES.items() for other in (name, *others)}

    def nearest(words: str) -> str | None:
        close = get_close_matches(re.sub(r"[^a-z]", "", words.lower()), names, n=1, cutoff=0.8)
        return names[close[0]] if close else None

    meant = [nearest(word) for word in rule.replace(",", " ").split()]
    if not all(meant):
        meant = [nearest(rule)]
    return [name for name in dict.fromkeys(meant) if name]
