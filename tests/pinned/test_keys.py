"""The cache key of every built-in step. Classes are found by name, wherever they lie."""

import dataclasses
import importlib
import inspect
import re
import typing
from collections import defaultdict
from functools import cache
from pathlib import Path

import pytest
from msgspec.structs import replace

import pinning
import voxmill
from voxmill.cache.digests import file_digest

EXPECTED = Path(__file__).with_name("expected") / "keys.txt"
SETTINGS = {
    "seconds": 3.7,
    "bins": 128,
    "ceiling": 1100.0,
    "clips_at_once": 8,
    "codebooks": 8,
    "container": "flac",
    "content": b"weights",
    "count": 50,
    "engine": "voxmill",
    "fft_size": 2048,
    "floor": 65.0,
    "folder": "nowhere",
    "form": voxmill.AudioFormat(16000),
    "frames": 100,
    "high": 16000.0,
    "hop": 512,
    "in_blocks": False,
    "layer": 7,
    "least": 2.0,
    "length": 6.0,
    "letters": "abc",
    "lexicon_hash": b"lexicon",
    "low": 40.0,
    "method": "parselmouth",
    "most": 15.0,
    "packages": (("torch", "2"),),
    "pitch_frames": 99,
    "precision": "float32",
    "prefix": "bert",
    "rate": 44100,
    "sample_hash": b"sample",
    "scheme": "gpt-sovits",
    "step": 0.01,
    "symbols": "v2",
    "width": 768,
    "window": 1024,
}
"""A value for each field that has no default, by the field's name."""
FORMATS = "AudioFormat", "StreamFormat", "SincFormat", "FfmpegFormat", "_ExactLength"


@cache
def class_definitions():
    """Return the module, the name and the bases of each class, importing none of them."""
    root, found = Path(voxmill.__file__).parent, []
    for path in sorted(root.rglob("*.py")):
        module = ".".join(path.relative_to(root.parent).with_suffix("").parts)
        for name, bases in re.findall(r"(?m)^class (\w+)(\([^:]*)?:", path.read_text("utf-8")):
            found.append((module.removesuffix(".__init__"), name, re.findall(r"\w+", bases)))
    return found


def find_class(name):
    (module,) = (module for module, other, _ in class_definitions() if other == name)
    return getattr(importlib.import_module(module), name)


def descendants(base):
    for module, _, bases in class_definitions():
        if base.__name__ in bases:
            importlib.import_module(module)
    for child in base.__subclasses__():
        if child.__module__.startswith("voxmill."):
            yield child
            yield from descendants(child)


@cache
def built_in_steps():
    """Return the classes of each name. Those that share a name share their results too."""
    found = defaultdict(list)
    for step in dict.fromkeys(descendants(voxmill.Step)):
        if hasattr(step, "name") and not inspect.isabstract(step):
            found[step.name].append(step)
    return dict(sorted(found.items()))


def build(kind, **given):
    """Make a step or a nested setting. A field that is no part of the key gets None."""
    values, types = {}, typing.get_type_hints(kind)
    for field in dataclasses.fields(kind):
        if not field.compare:
            values[field.name] = None
        elif types[field.name] is voxmill.Step:
            values[field.name] = build(*built_in_steps()["quality"])
        elif dataclasses.is_dataclass(types[field.name]) and field.name not in SETTINGS:
            values[field.name] = build(types[field.name])
        elif field.default is dataclasses.MISSING:
            values[field.name] = SETTINGS[field.name]
    return kind(**values | given)


class Memory(dict):
    """A cache that holds nothing but the hashes of files."""

    __hash__ = object.__hash__

    def get(self, kind, key):
        return super().get((kind, key))

    def put(self, kind, key, value):
        self[kind, key] = value


@pytest.fixture
def key_of(monkeypatch):
    for steps in built_in_steps().values():
        for step in steps:
            if step.environment is not voxmill.Step.environment:
                monkeypatch.setattr(step, "environment", lambda _: "a library 1")
    keys = find_class("Keys")(Memory())
    return lambda step, clip: keys.of(step, clip).hex()


@pytest.fixture
def clip(tmp_path):
    (tmp_path / "a.wav").write_bytes(b"only ever hashed")
    _, curve_type = typing.get_args(typing.get_type_hints(voxmill.Clip)["curves"])
    return voxmill.Clip(
        id="a",
        source="list:1",
        speaker="amy",
        language="en",
        audio=voxmill.Span.of(tmp_path / "a.wav", start=0.5, duration=2.0, channel=1),
        codes="a.npy",
        codes_offset=12,
        texts=("Some words.", "Other words."),
        as_written="Some words!",
        heard=b"frames",
        notes=(60.0, None),
        note_seconds=(1.5, 0.5),
        curves={"f0": curve_type(0.01, bytes(8))},
    )


def test_every_step_keeps_its_key(key_of, clip, pin):
    lines = []
    for name, steps in built_in_steps().items():
        lines += sorted(
            {
                f"{name} {key_of(build(step), clip)} {'cached' if step.cached else 'not cached'}"
                for step in steps
            }
        )
    pin("keys", lines)


def test_no_step_lacks_a_pinned_key():
    pinned = {line.split()[0] for line in EXPECTED.read_text(encoding="utf-8").splitlines()}
    assert pinned == set(built_in_steps())


def test_formats_spans_and_labels_keep_their_part_in_a_key(key_of, clip, pin):
    def key(name, clip=clip, **settings):
        return key_of(build(*built_in_steps()[name], **settings), clip)

    found = {name: key("samples", form=find_class(name)(24000)) for name in FORMATS}
    found["channels in blocks"] = key("polarity", in_blocks=True)
    found["whole file"] = key("quality", replace(clip, audio=voxmill.Span.of(clip.audio.path)))
    found["gain"] = key("quality", replace(clip, audio=replace(clip.audio, gain=0.5)))
    for name in "phonemes", "trainer-phones":
        found[f"{name}, pronounced"] = key(name, replace(clip, pronunciation="S AH1 M"))
    pin("key-parts", [f"{name}: {key}" for name, key in found.items()])


@pytest.mark.posix
def test_a_file_is_remembered_by_its_path_and_stamp(pin):
    class Asked(Memory):
        def get(self, kind, key):
            return f"{kind} {key.hex()}"

    stamp = find_class("Stamp")(size=1, modified_ns=2, changed_ns=3)
    pin("key-of-file", [file_digest(voxmill.Span("/a.wav", stamp), Asked())])


def test_ci_may_not_rewrite_what_is_pinned(tmp_path, monkeypatch):
    monkeypatch.setenv("VOXMILL_REPIN", "1")
    monkeypatch.setenv("CI", "true")
    with pytest.raises(pytest.fail.Exception, match="CI may not"):
        pinning.compare(tmp_path / "new.txt", ["a line"])
    assert not (tmp_path / "new.txt").exists()
