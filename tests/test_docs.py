"""The manual's examples run, its links resolve, and its lists of codes and options are complete."""

import importlib
import re
import runpy
from pathlib import Path

import numpy as np
import pytest
import soundfile

import voxmill
from songs import EXAMPLE
from voxmill.cli.main import app
from voxmill.pipeline.api import run
from voxmill.quality.measures import warning_codes

ROOT = Path(__file__).resolve().parents[1]
DOCS = ROOT / "docs"
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(DOCS.rglob("*.md"))]


def page(name):
    return (DOCS / name).read_text(encoding="utf-8")


def prose(path):
    """Return a page's text without its blocks of code."""
    return re.sub(r"^```.*?^```", "", path.read_text("utf-8"), flags=re.DOTALL | re.MULTILINE)


def links(path):
    """Yield the file and the anchor of each relative link on a page."""
    for link in re.findall(r"\]\(([^)\s]+)\)", re.sub(r"`[^`]*`", "", prose(path))):
        if "://" not in link:
            name, _, anchor = link.partition("#")
            yield (path.parent / name).resolve() if name else path, anchor


def anchors(path):
    """Return the anchors that GitHub makes of a page's headings."""
    headings = re.findall(r"^#+ (.*)", prose(path), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def first_cells(name):
    """Return the first cells of a page's tables that start with code, as one string."""
    return " ".join(re.findall(r"^\| (`.*?) \|", page(name), re.MULTILINE))


def test_every_link_resolves():
    broken = [
        f"{path.name} -> {target}#{anchor}"
        for path in PAGES
        for target, anchor in links(path)
        if not target.exists() or (anchor and anchor not in anchors(target))
    ]
    assert broken == []


def test_every_page_can_be_reached_from_the_index():
    unreached, queue = set(DOCS.rglob("*.md")), [DOCS / "index.md"]
    while queue:
        if (path := queue.pop()) in unreached:
            unreached.remove(path)
            queue += [target for target, _ in links(path)]
    assert unreached == set()


@pytest.mark.parametrize("command", ["prepare", "check"])
def test_the_manual_lists_every_shared_option(command):
    group = app.commands[command]
    # DiffSinger lacks the options for speech, which all the other targets share.
    targets = [name for name in group.list_commands(None) if not name.startswith("diffsinger")]
    flags = [
        {flag for option in group.get_command(None, name).params for flag in option.opts}
        for name in targets
    ]
    shared = {flag for flag in set.intersection(*flags) if flag.startswith("--")}
    assert {"--out", "--slice", "--where"} <= shared
    assert shared - set(re.findall(r"--[\w-]+", first_cells("reference/options.md"))) == set()


def test_the_example_trainer_works(tmp_path, monkeypatch):
    code = re.search(r"```python\n(.*?)```", page("development/extending.md"), re.DOTALL)[1]
    (tmp_path / "levels.py").write_text(code)
    monkeypatch.syspath_prepend(tmp_path)
    target = importlib.import_module("levels").Levels
    run("levels", target, EXAMPLE, tmp_path / "out", {})
    name, level = (tmp_path / "out" / "levels.tsv").read_text().split()[:2]
    samples, _ = soundfile.read(EXAMPLE / "wavs" / f"{name}.wav")
    assert float(level) == pytest.approx(20 * np.log10(samples.std()), abs=0.5)
    with pytest.raises(voxmill.VoxmillError, match="No clip is usable"):
        run("levels", target, EXAMPLE, tmp_path / "out", {"shortest": 2})


def test_the_manual_lists_exactly_the_codes_in_use():
    source = "".join(path.read_text("utf-8") for path in (ROOT / "src").rglob("*.py"))
    raised = set(re.findall(r'(?:Fault|ClipError|warn)\(\s*"([a-z0-9-]+)"', source))
    listed = set(re.findall(r"`(.*?)`", first_cells("reference/codes.md")))
    assert raised | set(warning_codes()) <= listed
    assert [code for code in listed if f'"{code}"' not in source] == []


def test_the_example_song_is_what_its_script_makes(tmp_path):
    runpy.run_path(str(ROOT / "examples" / "make_song.py"))["main"](tmp_path)
    for name in ("transcriptions.csv", "dictionary.txt"):
        assert (tmp_path / name).read_bytes() == (EXAMPLE / name).read_bytes()
    for wav in (EXAMPLE / "wavs").iterdir():
        made = soundfile.read(tmp_path / "wavs" / wav.name)[0]
        np.testing.assert_allclose(made, soundfile.read(wav)[0], atol=1e-4)


def test_every_public_name_can_be_imported():
    assert [getattr(voxmill, name).__name__ for name in voxmill.__all__] == voxmill.__all__
