import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from voxmill.text.arpabet import Arpabet
from voxmill.text.base import Spoken
from voxmill.text.english import spell_out
from voxmill.text.lexicon import Lexicon

# Lines that g2p_en misreads, and what is to be said for them.
MISREAD = {
    "It costs $1,250.75, or £300.": "It costs one thousand two hundred fifty dollars, seventy five "
    "cents, or three hundred pounds.",
    "In 1455, 1900, 2005 and 3000 there were 42 of them.": "In fourteen fifty five, nineteen "
    "hundred, two thousand five and three thousand there were forty two of them.",
    "She came 1st; he came 22nd: pi is 3.14.": "She came first he came twenty second pi is three "
    "point one four.",
    "Mr. Smith met Dr. Jones, e.g. at St. Paul's, i.e. in town.": "Mister Smith met doctor Jones, "
    "for example at saint Paul's, that is in town.",
    "a well-to-do brother-in-law": "a well to do brother-in-law",
    "Don't, it's the dogs' dinner; they\u2019re hungry.": "Don't, it's the dogs' dinner "
    "they're hungry.",
    "first line\nsecond\tline\n": "first line second line",
    "I read it yesterday and I will read it again.": "I red it yesterday and I will reed it again.",
}


@pytest.fixture(scope="module")
def phonemize(arpabet):
    return Arpabet("en-us", Lexicon({"Voxmill": "V AA1 K S M IH2 L", "r2d2": "AA1 R T UW1"}))


def test_the_reference_matches_where_it_is_right_and_is_mended_where_not(shared, phonemize):
    content = (shared / "reference" / "vall-e" / "g2p.jsonl").read_bytes()
    lines = {line["text"]: line["phn"] for line in map(json.loads, content.splitlines())}
    assert MISREAD.keys() < lines.keys()
    for text, theirs in lines.items():
        ours = phonemize(text).phonemes
        if text in MISREAD:
            assert theirs != ours == phonemize(MISREAD[text]).phonemes
        else:
            assert ours == theirs


@pytest.mark.parametrize(
    ("written", "said"),
    [
        ("the 1990s", "the nineteen nineties"),
        ("4:05", "four oh five"),
        ("-40 or 10-15", "minus forty or ten fifteen"),
        ("$3 million", "three million dollars"),
        ("$0.01", "one cent"),
        ("007", "zero zero seven"),
        ("12.5%", "twelve point five percent"),
        ("1,2", "one , two"),
        ("on Baker St. In St. Louis", "on Baker St. In saint Louis"),
    ],
)
def test_what_is_written_out(phonemize, written, said):
    assert spell_out(written).split() == said.split()


def test_the_lexicon_and_what_is_lost(phonemize):
    spoken = phonemize("VOXMILL's R2D2 + 你")
    assert spoken == Spoken("V AA1 K S M IH2 L Z _ AA1 R T UW1", "+你")


@given(st.text("aBs .,'-:$£%019\n\té你\U000f0000", max_size=30) | st.text(max_size=20))
def test_any_text_gives_only_the_trainers_symbols(phonemize, text):
    for symbol in phonemize(text).phonemes.split():
        assert symbol == "_" or set(symbol) == {"."} or (symbol.isascii() and symbol.isupper())
