"""The pages that the portal and a relay serve themselves."""

import jinja2
from starlette.responses import HTMLResponse

from memoryguard_hooks.system.shipped import template
from memoryguard_hooks.text.times import clock, local

STYLE = "\n".join(map(template, ("console/static/console.css", "portal/consent.css")))
_PAGES = jinja2.Environment(
    loader=jinja2.FunctionLoader(template), autoescape=True, undefined=jinja2.StrictUndefined
)
_PAGES.filters |= {"clock": clock, "local": local}


def page(name: str, status: int = 200, /, **values: object) -> HTMLResponse:
    return HTMLResponse(_PAGES.get_template(f"portal/{name}.html").render(values), status)


def notice(status: int, title: str, text: str, link: tuple[str, str] | None = None) -> HTMLResponse:
    """`link` is a label and an address."""
    return page("notice", status, title=title, text=text, link=link)
