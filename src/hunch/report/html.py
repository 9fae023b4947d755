"""Pages from the templates. Each is whole in itself, and its policy allows no style or script but ours."""

from base64 import b64encode
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from hunch.report import charts
from hunch.report.figures import percent, span, with_interval
from hunch.report.text import counted, money

_FOLDER = Path(__file__).with_name("templates")


@cache
def _asset(name: str) -> Markup:
    return Markup((_FOLDER / name).read_text(encoding="utf-8"))


@cache
def content_policy() -> str:
    def allowed(*names: str) -> str:
        return " ".join(
            f"'sha256-{b64encode(sha256(_asset(name).encode()).digest()).decode()}'" for name in names
        )

    return (
        f"default-src 'none'; style-src {allowed('page.css')}; script-src {allowed('filter.js', 'review.js')}; "
        "img-src data:; connect-src 'self'; form-action 'self'; base-uri 'none'"
    )


@cache
def _environment() -> Environment:
    from hunch.report import test_figures

    environment = Environment(
        loader=FileSystemLoader(_FOLDER),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.globals |= {
        "asset": _asset,
        "policy": content_policy(),
        "charts": charts,
        "figures": test_figures,
        "span": span,
        "with_interval": with_interval,
    }
    environment.filters |= {"percent": percent, "money": money, "counted": counted}
    return environment


def render(template: str, /, **values: Any) -> str:
    page = _environment().get_template(f"{template}.html").render(values)
    # A row may hold half of a character.
    return page.encode(errors="replace").decode()
