"""A correction lets no other voice in unasked, and a user who has listened can overrule that."""

import json

import pytest

import voxmill
from shows import Interview
from speech import manifest
from voxmill.errors import VoxmillError
from voxmill.review.loading import open_editor
from voxmill.review.merging import Question


@pytest.fixture
def talk(tmp_path, monkeypatch):
    return Interview(tmp_path, monkeypatch)


def reviewing(talk, **options):
    return open_editor([talk.clips], talk.file, talk.options | options)


def prepared(talk, **options):
    """Return the kept clips' ids, and each fault by its clip's id."""
    out, options = talk.file.with_name("out"), talk.options | options
    report = voxmill.prepare(
        "manifest", talk.clips, out=out, corrections=talk.file, force=True, **options
    )
    return set(manifest(out)), {entry.id: entry for entry in (*report.warnings, *report.rejected)}


def key(editor, name):
    return next(row.key for row in editor.find("", 0, 99)[1] if row.id == name)


def agreeing(change, *arguments):
    """Make a change that must be asked about. Return the question and the row."""
    with pytest.raises(Question) as asked:
        change(*arguments)
    (row,) = change(*arguments, str(asked.value))
    return str(asked.value), row


def codes(row):
    return [fault.code for fault in row.faults]


@pytest.mark.parametrize("is_cut_again", [False, True])
@pytest.mark.parametrize(
    ("voices", "named", "is_kept"),
    [
        ("aab", "c2, in which someone speaks who is not the person in the --voice", False),
        ("aba", "c1, in which someone speaks who is not the person in the --voice", False),
        ("aa+", "c2, in which two people speak at once", False),
        ("aa/", "c2, in which another person takes over", False),
        ("aa?", "c2, in which it is unclear who speaks", True),
    ],
)
def test_a_merge_with_another_voice_is_asked_about_and_has_one_verdict(
    talk, voices, named, is_kept, is_cut_again
):
    talk.cut(voices)
    with reviewing(talk) as editor:
        question, row = agreeing(editor.merge, key(editor, "c1"))
        assert editor.changes == 1
    assert named in question and ("flagged" if is_kept else "rejected") in question
    assert codes(row) == ["several-voices"] and row.is_voice_doubted
    talk.cut(voices, seconds=1.45 if is_cut_again else 1.5)
    kept, faults = prepared(talk)
    ((name, fault),) = faults.items()
    assert (fault.code, name in kept) == ("several-voices", is_kept) and named in fault.message

    with reviewing(talk) as editor:
        (row,) = editor.relabel(key(editor, name), speaker="me")
    assert not row.faults and not row.is_voice_doubted
    talk.cut(voices)
    kept, faults = prepared(talk)
    assert len(kept) == 2 and not faults


def test_clips_of_one_kind_are_merged_unasked(talk):
    talk.cut("aabb")
    with reviewing(talk) as editor:
        assert codes(*editor.merge(key(editor, "c0"))) == []
        assert codes(*editor.merge(key(editor, "c2"))) == ["not-selected"]
    assert prepared(talk)[0] == {"c0"}


def test_a_boundary_moved_into_a_dropped_voice_is_asked_about_once(talk):
    talk.cut("aab")
    with reviewing(talk) as editor:
        editor.drop(key(editor, "c2"), True)
        assert codes(*editor.move(mine := key(editor, "c1"), 2, 4.1)) == []
        assert "From 0:00:04.0 it holds c2" in agreeing(editor.move, mine, 2, 4.5)[0]
        assert codes(*editor.move(mine, 2, 5)) == ["several-voices"]
        assert prepared(talk)[0] == {"c0"}
        assert codes(*editor.move(mine, 2, 3.9)) == []
    assert prepared(talk)[0] == {"c0", "c1"}


def test_a_split_of_two_voices_keeps_only_the_half_that_is_confirmed(talk):
    talk.cut("a/")
    with reviewing(talk) as editor:
        mine, theirs = editor.split(key(editor, "c1"), 2.75)
        assert codes(mine) == codes(theirs) == ["several-voices"]
        editor.relabel(mine.key, speaker="me")
    assert prepared(talk)[0] == {"c0", "c1_part1"}


@pytest.mark.parametrize("options", [{}, {"best_minutes": 5, "quality": True}])
def test_a_clip_is_rescued_for_its_sample_only(talk, options):
    talk.cut("abb")
    with reviewing(talk, **options) as editor:
        editor.relabel(key(editor, "c0"), speaker="me")
        assert editor.changes == 0
        (row,) = editor.relabel(key(editor, "c1"), speaker="me")
        assert "not-selected" not in codes(row)
        editor.drop(row.key, True)
        editor.drop(row.key, False)
        assert [each.clips for each in editor.speakers()] == [2]
    assert json.loads(talk.file.read_text().splitlines()[0]) == {"voxmill_corrections": 3}
    assert prepared(talk)[0] == {"c0", "c1"}
    talk.options["voice"].write_text("someone else")
    assert prepared(talk)[0] == {"c0"}


@pytest.mark.parametrize("name", ["guest", "me"])
def test_a_text_or_a_speaker_in_a_file_of_version_1_rescues_nothing(talk, name):
    talk.cut("ab")
    with reviewing(talk, voice=None, speaker="someone") as editor:
        editor.relabel(key(editor, "c1"), text="Mended.", speaker=name)
    line = json.loads(talk.file.read_text().splitlines()[1])
    del line["origin"]
    talk.file.write_text('{"voxmill_corrections": 1}\n' + json.dumps(line))
    kept, faults = prepared(talk)
    assert (kept, faults["c1"].code) == ({"c0"}, "not-selected")


def test_a_rescue_does_not_spread_to_speech_that_is_added_later(talk):
    talk.cut("abbb")
    with reviewing(talk) as editor:
        editor.relabel(key(editor, "c1"), speaker="me")
        assert codes(*editor.merge(mine := key(editor, "c0"))) == []
        assert codes(*editor.move(mine, 0.1, 3.6)) == []
        assert codes(agreeing(editor.merge, mine)[1]) == ["several-voices"]
        editor.undo()
        editor.drop(key(editor, "c2"), True)
        assert codes(agreeing(editor.move, mine, 0.1, 5)[1]) == ["several-voices"]


def test_two_speakers_are_one_clip_only_if_the_user_says_that_they_are_one(talk):
    talk.cut("ababa+")
    options = {"voice": None, "speaker": None, "speakers": "auto"}
    with reviewing(talk, **options) as editor:
        question, row = agreeing(editor.merge, key(editor, "c0"))
        assert "“speaker-2” speaks" in question and codes(row) == ["several-voices"]
        editor.relabel(key(editor, "c3"), speaker="speaker-1")
        (row,) = editor.merge(key(editor, "c2"))
        assert codes(*editor.relabel(row.key, text="Mended.")) == []
        with pytest.raises(VoxmillError, match="Give it a speaker first"):
            editor.relabel(key(editor, "c5"), speaker="unknown")
    assert prepared(talk, **options)[0] == {"c2", "c4"}


def test_a_warning_of_a_second_voice_lasts_as_long_as_the_clip_holds_that_voice(talk):
    talk.cut("aA")
    with reviewing(talk) as editor:
        _, row = agreeing(editor.merge, key(editor, "c0"))
        assert [(each.rejects, each.places) for each in row.faults] == [(False, ((3, 3.5),))]
        assert codes(*editor.move(row.key, 0, 3)) == []
