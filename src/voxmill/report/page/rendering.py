"""Fills the page's templates. Whatever they print is escaped, and has no user's name in it."""

import base64
import hashlib
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from voxmill.report.codes import explain
from voxmill.report.page.wording import page_hider, shortened, speaker_name
from voxmill.report.units import counted

if TYPE_CHECKING:
    from jinja2 import Environment

_TEMPLATES = Path(__file__).with_name("templates")
_SHEETS = _TEMPLATES.with_name("style.css"), _TEMPLATES / "report.css"
# A browser drops or hides control characters, and they may be the very fault.
_VISIBLE = {code: 0x2400 + code for code in range(32) if chr(code) not in "\t\n"}


def render(**values: object) -> bytes:
    style = "".join(sheet.read_text(encoding="utf-8") for sheet in _SHEETS)
    digest = base64.b64encode(hashlib.sha256(style.encode()).digest()).decode()
    page = _environment().get_template("page.html").render(values, style=style, digest=digest)
    return page.encode(errors="backslashreplace")


@cache
def _environment() -> "Environment":
    import jinja2

    from voxmill.report.page.compiled import CompiledTemplates

    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_TEMPLATES),
        bytecode_cache=CompiledTemplates(Path(__file__)),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        finalize=_printable,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        auto_reload=False,
    )
    environment.filters.update(
        counted=counted,
        explain=explain,
        number="{:,}".format,
        percent="{:.2%}".format,
        shortened=shortened,
        speaker_name=speaker_name,
    )
    return environment


def _printable(value: object) -> object:
    """Prepare a plain string for printing. What a macro returns has been through here already."""
    if not isinstance(value, str) or hasattr(value, "__html__"):
        return value
    may_be_path = "/" in value or "\\" in value
    return (page_hider()(value) if may_be_path else value).translate(_VISIBLE)
