"""A transcript takes another's capitals and punctuation, and never its words."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from voxmill.models.punctuation import is_bare, punctuated_like


def test_only_a_cased_text_with_neither_capitals_nor_stops_is_bare():
    bare = ["it's a box-car", "это так"]
    others = ["so it is.", "So it is", "so, then", "これです", "42", ""]
    assert list(filter(is_bare, bare + others)) == bare


@pytest.mark.parametrize(
    ("bare", "other", "expected"),
    [
        ("well i know", "Well, I know.", "Well, I know."),
        ("it was twenty he said", "It was 20, he said.", "It was twenty, he said."),
        ("ask mister hale to-night", "Ask Mr. Hale tonight.", "Ask Mister Hale to-night."),
        ("well go on then", "We'll go on, then.", "Well go on, then."),
        ("and so he left", "And so, he has left.", "And so, he left."),
        ("and so he left", "Thank you.", "and so he left"),
    ],
)
def test_known_texts(bare, other, expected):
    assert punctuated_like(bare, other) == expected


WORDS = st.lists(st.sampled_from(["a", "we'll", "well", "box-car", "20"]), min_size=1, max_size=8)


@given(WORDS, WORDS, st.sampled_from([" ", ", ", ". ", " — "]))
def test_the_words_never_change(ours, theirs, gap):
    text = punctuated_like(" ".join(ours), gap.join(theirs).title())
    assert re.findall(r"[\w'-]+", text.lower()) == ours
