"""The built-in sets of redaction rules.

Redacted text is hashed, so a change to what a pattern matches detaches stored answers and verdicts.
Every pattern takes linear time: none may scan the same long run again from each position in it.
"""

import re
import string
from collections.abc import Callable, Sequence
from functools import cache, partial

from msgspec import Struct

SECRET = "[SECRET]"


class Step(Struct, frozen=True):
    """One pass over a text."""

    apply: Callable[[str], str]
    # The pass can only match where the case-folded text holds one of these. With neither field, anywhere.
    hints: tuple[str, ...] = ()
    # Or where `shape` of the text holds one of these.
    shapes: tuple[bytes, ...] = ()
    # A hint counts only in a name that is given a value. Most mentions of a password are prose.
    assigned: bool = False

    def may_match(self, folded: str, shaped: bytes) -> bool:
        if self.hints:
            return any(map(folded.__contains__, self.hints))
        return not self.shapes or any(map(shaped.__contains__, self.shapes))

    def apply_to(self, cells: Sequence[str], folded_cells: Sequence[str], folded: str) -> list[str]:
        """Skips the cells without a hint. `folded` is all of `folded_cells` in one text."""
        if not self.hints:
            return list(map(self.apply, cells))
        hinted: set[int] = set()
        for hint in filter(folded.__contains__, self.hints):
            if self.assigned:
                signs = _sign_after(hint).findall
                hinted.update(
                    [at for at, cell in enumerate(folded_cells) if hint in cell and any(signs(cell))]
                )
            else:
                hinted.update([at for at, cell in enumerate(folded_cells) if hint in cell])
        redacted = list(cells)
        for index in hinted:
            redacted[index] = self.apply(cells[index])
        return redacted


@cache
def _sign_after(hint: str) -> re.Pattern[str]:
    """The sign is optional so that a name without one is passed over in a single step."""
    return re.compile(hint + r"""[^\s"'=:\\]*+(?:\\?["']?\s*+([=:]))?""")


_BLOB_BYTES = (string.ascii_letters + string.digits + "+/_-").encode()
_SHAPES = bytes(ord("a" if code in _BLOB_BYTES else " ") for code in range(256))


def shape(text: str) -> bytes:
    """`a` for each character that a blob may hold, a space for any other."""
    return text.encode("ascii", "replace").translate(_SHAPES)


def _replacing(pattern: str, replacement: str | Callable[[re.Match[str]], str]) -> Callable[[str], str]:
    return partial(re.compile(pattern).sub, replacement)


_KEY_BEGINS = re.compile(r"-----BEGIN [A-Z ]*PRIVATE KEY-----")
_KEY_ENDS = re.compile(r"-----END [A-Z ]*PRIVATE KEY-----")


def _private_keys(text: str) -> str:
    kept, position = [], 0
    while (begins := _KEY_BEGINS.search(text, position)) and (ends := _KEY_ENDS.search(text, begins.end())):
        kept += [text[position : begins.start()], "[PRIVATE_KEY]"]
        position = ends.end()
    return "".join(kept) + text[position:]


# In a cell that holds JSON as text, a line starts after the two characters \n.
_WORD_START = r"(?:\b|(?<=\\[nrt]))"
_VENDOR_KEYS = _WORD_START + (
    r"(?:sk-[A-Za-z0-9_-]{16,}|gh[pousr]_[A-Za-z0-9]{20,}|github_pat_\w{20,}"
    r"|xox[abpr]-[\w-]{10,}|AIza[\w-]{30,}|AKIA[A-Z0-9]{16})"
)
_VENDOR_HINTS = ("sk-", "ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_", "xox", "aiza", "akia")

SECRET_NAME = re.compile(r"api[_-]?key|token|secret|password|passwd", re.IGNORECASE)
PASSWORD_NAME = re.compile(r"(?:password|passwd|passphrase|(?<=[;_])pwd)\b", re.IGNORECASE)
SHORTEST_SECRET = 8
# No hint for a pattern that ignores case has an i in it: İ and ı match i, but do not fold to it.
_NAME_HINTS = ("key", "token", "secret", "passw")
# What a shell would run is no secret, and the command guard must see it.
_NO_COMMAND = r"""(?!\\?["']?\$\()"""
_ASSIGNS = r"""["']?\s*+[=:]\s*+""" + _NO_COMMAND
# The value is optional so that a name without one is passed over in a single step.
_NAMED_VALUE = rf"""(?i)(?:{SECRET_NAME.pattern})[\w-]*+(?:{_ASSIGNS}["']?(?P<value>[^\s"',}}]{{8,}}))?"""
_PASSWORD_VALUE = (
    rf"""(?i){PASSWORD_NAME.pattern}\\?["']?[ \t]*+[=:][ \t]*+{_NO_COMMAND}"""
    r"""(?:\\?(["'])(?P<quoted>(?:(?!\\?\1).)++)\\?\1|\\?["']?(?P<value>[^\s"',}=\\][^\s"',}]*+))"""
)
_URL_PASSWORD = r"""://[^\s/:"]*+:(?!\d++[?#,;'])(?P<value>[^\s/"]+)@"""
_URL_TOKEN = r"""://(?P<value>[\w.~%-]{16,}+)@"""
_QUERY_SECRET = (
    r"""(?i)[?&](?:\w{0,30}[_-])?(?:api[_-]?key|token|secret|sig|signature)=(?![&#])(?P<value>[^\s"',}]++)"""
)


def _without_value(match: re.Match[str]) -> str:
    """The match, with SECRET in place of its last named group."""
    if match.lastgroup is None:
        return match[0]
    start, end = match.span(match.lastgroup)
    return match.string[match.start() : start] + SECRET + match.string[end : match.end()]


def _secrets() -> tuple[Step, ...]:
    return (
        Step(_private_keys, ("-----begin ",)),
        Step(_replacing(_VENDOR_KEYS, SECRET), _VENDOR_HINTS),
        Step(
            _replacing("(?i)" + _WORD_START + r"(bearer)\s++[\w.~+/-]{16,}=*", rf"\1 {SECRET}"), ("bearer",)
        ),
        Step(_replacing(_NAMED_VALUE, _without_value), _NAME_HINTS, assigned=True),
        Step(
            _replacing(_WORD_START + r"(?:[0-9a-fA-F]{32,}+\b|[A-Za-z0-9+/_-]{48,}={0,2})", "[BLOB]"),
            (),
            (b"a" * 32,),
        ),
        Step(_replacing(_PASSWORD_VALUE, _without_value), ("passw", "passphrase", "pwd"), assigned=True),
        Step(_replacing(_URL_PASSWORD, _without_value), ("://",)),
        Step(_replacing(_URL_TOKEN, _without_value), ("://",)),
        Step(_replacing(_QUERY_SECRET, _without_value), ("key=", "token=", "secret=", "g=", "nature=")),
    )


_DOMAIN = re.compile(r"@[\w-]++(?:\.[\w-]+)+\b")
_MAILBOX = re.compile(r"[\w.+-]*")
_BOUNDARY = re.compile(r"\b")


def _without_emails(text: str) -> str:
    """Finds each domain, then reads its mailbox backwards, so that no run is scanned twice."""
    kept, position, floor = [], 0, 0
    for domain in _DOMAIN.finditer(text):
        at = domain.start()
        mailbox = _MAILBOX.match(text[floor:at][::-1])
        start = _BOUNDARY.search(text, at - mailbox.end(), at) if mailbox else None
        floor = at
        if start and start.start() < at:
            kept += [text[position : start.start()], "[EMAIL]"]
            position = floor = domain.end()
    return "".join(kept) + text[position:]


def _emails() -> tuple[Step, ...]:
    return (Step(_without_emails, ("@",)),)


def _home() -> tuple[Step, ...]:
    return (Step(_replacing(r"/(?:Users|home)/[^/\s]+", "~"), ("/users/", "/home/")),)


def _numbers(kind: str) -> tuple[Step, ...]:
    from hunch.spec.redaction_numbers import FINDERS

    return (Step(FINDERS[kind], tuple(string.digits)),)


# Each set's passes, in order. They are built on demand, because compiling patterns slows every start.
SETS: dict[str, Callable[[], tuple[Step, ...]]] = {
    "secrets": _secrets,
    "emails": _emails,
    "home": _home,
    "cards": partial(_numbers, "cards"),
    "phones": partial(_numbers, "phones"),
    "ibans": partial(_numbers, "ibans"),
}
