"""Reports in a notebook or at a prompt: the terminal's text, in place of a dump of their fields."""

from abc import abstractmethod
from collections.abc import Iterable
from html import escape
from typing import Any

from hunch.report.text import printable


class Displayed:
    """A mixin for the report that a public function returns: `class Shown(Report, Displayed)`."""

    __slots__ = ()

    @abstractmethod
    def lines(self) -> Iterable[str]: ...

    def __str__(self) -> str:
        return printable("\n".join(self.lines()))

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(str(self))

    def _repr_html_(self) -> str:
        # The class keeps MathJax from reading the text between two dollar signs as a formula.
        return (
            f'<pre class="tex2jax_ignore mathjax_ignore" style="overflow-x: auto">{escape(str(self))}</pre>'
        )
