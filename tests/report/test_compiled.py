"""The page's compiled templates are reused, and never once their source or settings change."""

import sys
from pathlib import Path

import jinja2
import pytest

from voxmill.report.page.compiled import CompiledTemplates


@pytest.fixture
def render(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "dont_write_bytecode", False)
    monkeypatch.setattr(sys, "pycache_prefix", None)

    def render(template, settings, **options):
        (tmp_path / "rendering.py").write_text(settings)
        environment = jinja2.Environment(
            loader=jinja2.DictLoader({"page": template}),
            bytecode_cache=CompiledTemplates(tmp_path / "rendering.py"),
            **options,
        )
        return environment.get_template("page").render(text="<")

    return render


def test_a_template_is_compiled_again_only_when_it_or_its_settings_change(render):
    assert render("{{ text }}", "one") == "<"
    assert render("{{ text }}", "one", autoescape=True) == "<"  # So it was not compiled.
    assert render("{{ text }}", "two", autoescape=True) == "&lt;"
    assert render("{{ text }}!", "two", autoescape=True) == "&lt;!"


def test_a_folder_that_cannot_be_written_is_tried_once(render, monkeypatch):
    tries, real = [], Path.open

    def refuse(path, *arguments, **options):
        if path.parent.name == "__pycache__":
            tries.append(path)
            raise PermissionError(13, "Access is denied")
        return real(path, *arguments, **options)

    monkeypatch.setattr(Path, "open", refuse)
    assert render("{{ text }}", "one") == "<"
    assert len(tries) == 1
