"""A lone drop, which takes a shortcut, is planned as the general fitting would plan it."""

from hypothesis import given
from hypothesis import strategies as st

from voxmill.audio.span import Span, Stamp
from voxmill.corpus.clip import Clip, Fault
from voxmill.formats.corrections import Correction
from voxmill.reshape.corrections.clip_edits import CorrectionRules
from voxmill.reshape.corrections.fitting import Fitting, plainly_dropped

CLIPS = st.builds(
    Clip,
    id=st.just("a"),
    audio=st.just(Span("a.wav", Stamp(1, 2, 3), 1.0, 2.0)),
    texts=st.sampled_from([(), ("Hi",)]),
    faults=st.sampled_from([(), (Fault("too-long", "Cut it."),)]),
)
LINES = st.builds(
    Correction,
    id=st.sampled_from("ab"),
    part=st.sampled_from(["", "", "1"]),
    drop=st.booleans(),
    text=st.sampled_from([None, "New"]),
    speaker=st.sampled_from([None, "ann"]),
    start=st.sampled_from([1.0, 1.0002, 1.5]),
    end=st.just(3.0),
    was=st.sampled_from([(), (), ((1.0, 3.0),)]),
    had_text=st.sampled_from([None, "Old"]),
    audio=st.just("0" * 32),
    size=st.just(1),
)


@given(CLIPS, LINES, st.booleans(), st.booleans(), st.booleans())
def test_the_shortcut_agrees_with_fitting(clip, line, keeps_spans, transcribes, tells_voices):
    piece = plainly_dropped(7, clip, line)
    assert bool(piece) == (line.drop and line.start < 1.5 and not (line.was or line.part))
    if piece:
        rules = CorrectionRules(keeps_spans, transcribes, None, tells_voices)
        fitting = Fitting({7: clip}, [line], rules)
        assert (fitting.pieces, fitting.stale) == ({7: [piece]}, [])
        assert [(each, set(rows)) for each, rows in fitting.applied] == [(line, {7})]
