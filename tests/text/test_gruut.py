import importlib
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from voxmill.text.gruut import Gruut
from voxmill.text.lexicon import Lexicon

WORDS = [
    *["the", "to", "a", "I", "read", "wind", "refuse", "record", "use", "The", "Will", "isn't"],
    *["Mr.", "St.", "vs", "p.m.", "pm", "i.e.", "FBI", "IV", "VIII", "A", "&", "well-to-do", "inf"],
    *["slithy", "café", "你好", "they\u2019re", "dogs'", "5", "4:05", "22nd", "$1.50", "1999", "²"],
]
MARKS = ["", "", "", ".", ",", "?!", "...", ";", ":", '"', '."', "),", "—", "…", "_", "-", "'", "%"]
TOKENS = st.tuples(
    st.sampled_from(["", "", "", '"', "(", "'", "_", "«"]),
    st.sampled_from(WORDS),
    st.sampled_from(MARKS),
    st.sampled_from([" ", " ", " ", " ", "", "\n", "\t", "\xa0 "]),
).map("".join)


@pytest.fixture(scope="module")
def phonemize(gruut):
    return Gruut("en-us", Lexicon({}))


def test_the_reference_lines_match_exactly(shared, phonemize):
    content = (shared / "reference" / "soundstorm" / "phonemes.jsonl").read_bytes()
    lines = list(map(json.loads, content.splitlines()))
    assert len(lines) == 150
    assert [phonemize(line["text"]).phonemes for line in lines] == [x["phonemes"] for x in lines]


@settings(max_examples=80)
@given(st.lists(TOKENS, max_size=7).map("".join))
def test_the_fast_path_equals_plain_gruut(phonemize, text):
    assert phonemize(text).phonemes == importlib.import_module("plain_gruut").phonemize(text)


@pytest.mark.parametrize(
    ("text", "dropped"),
    [
        ('"Well—no," (he said): $5, 45%!', ""),
        ("A naïve 你 + 🙂", "ï你+🙂"),
        ("Version 2.0.1", "201"),
    ],
)
def test_what_is_lost_is_named(phonemize, text, dropped):
    assert phonemize(text).dropped == dropped


@pytest.mark.usefixtures("gruut")
def test_a_lexicon_comes_before_the_dictionary_and_before_spelling_out():
    own = Gruut("en-us", Lexicon({"nasa": "n ˈæ s ə", "US": "juɛs", "us": "ʌz"}))
    assert own('"NASA," US us').phonemes == " næsə ,  juɛs ʌz"


def test_the_fast_path_equals_gruuts_own_analysis_on_a_novel(shared, phonemize):
    book = (shared / "data" / "text" / "pride-and-prejudice.txt").read_text(encoding="utf-8")
    for token in sorted(set(book.split()))[::20]:
        whole = [piece for sentence in phonemize._analyse(token + " ") for piece in sentence]
        assert phonemize._split(token + " ") == whole


@given(st.lists(st.sampled_from(WORDS), min_size=1, max_size=9))
def test_the_tagger_equals_gruuts(phonemize, words):
    assert phonemize._tag(words) == phonemize._settings.get_parts_of_speech(words)
