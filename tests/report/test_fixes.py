"""Each fix that a verdict can offer is followed as a user would, and its fault is then gone."""

import re
import shutil
from pathlib import Path

import numpy as np
import pytest
import soundfile

import voxmill
from songs import EXAMPLE, Song
from talks import joined
from verdicts import RATE, TEXT, checked, clean_clips, say, utterance, words_of
from voxmill.cli import review
from voxmill.cli.main import app
from voxmill.corpus.advice import REVIEW, without_advice
from voxmill.pipeline.verdict.fixes import REMEDIES, TOO_LITTLE
from voxmill.quality.measures import warning_codes
from voxmill.reshape.corrections.clip_edits import OF_TEXT
from voxmill.reshape.options import USUAL_CORRECTIONS
from voxmill.review.label_edits import Rename
from voxmill.review.loading import open_editor
from voxmill.targets.registry import TARGETS

SPEECH = "check", "kaldi", "in", "--any-trainer"
XTTS = "check", "ljspeech", "in", "--language", "en"
SONGS = "check", "diffsinger", "in"
NEED_SLICING = "missing-text", "too-long", "partly-dropped"
TINY = "openai/whisper-tiny"


@pytest.fixture(autouse=True)
def _in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def planted(samples, text=TEXT):
    def plant(_request):
        clean_clips()
        say("bad", samples(), text)
        return SPEECH

    return plant


def recorded(pattern, *, has_text):
    def plant(request):
        request.getfixturevalue("silero")
        from standins import downloaded

        downloaded("facebook/wav2vec2-base-960h" if has_text else TINY, "model.safetensors")
        talk = joined(request.getfixturevalue("shared"), pattern)
        say("bad", talk.samples, has_text and " ".join(text for _, _, text in talk.parts))
        return XTTS

    return plant


def overwritten(request):
    request.getfixturevalue("silero")
    say("bad", joined(request.getfixturevalue("shared"), "lj/*[23].*").samples, text="")
    return "check", "rvc", "in"


def long_song(_request):
    song = Song(shutil.copytree(EXAMPLE, Path("in")), Path("out"))
    first, *others = song.rows()
    samples, rate = soundfile.read(song.wav(first["name"]))
    soundfile.write(song.wav(first["name"]), np.tile(samples, 20), rate)
    repeated = {key: " ".join([cell] * 20) for key, cell in first.items() if key != "name"}
    song.save([first | repeated, *others])
    return SONGS


def wrong_note(_request):
    song = Song(shutil.copytree(EXAMPLE, Path("in")), Path("out"))
    song.edit("phrase_1", "note_seq", "D4", "G4")
    return *SONGS, "--dictionary", str((song.raw / "dictionary.txt").rename("words.txt"))


# By remedy: the code, and a function that plants it and returns the command that finds it.
CASES = {
    "slice and transcribe": [("missing-text", recorded("lj/*[12].*", has_text=False))],
    "transcribe": [("missing-text", recorded("lj/*2.*", has_text=False))],
    "slice": [("long-clip", long_song), ("too-long", recorded("lj/*[12].*", has_text=True))],
    "slice for the trainer": [("partly-dropped", overwritten)],
    "level": [("quiet", planted(lambda: utterance(9) / 50))],
    "trim": [("long-silence", planted(lambda: np.pad(utterance(9), 3 * RATE)))],
    "dedupe": [("duplicate", planted(lambda: utterance(0)))],
    "reject": [("clipped", planted(lambda: np.clip(utterance(9) * 9, -1, 1)))],
    "review": [("looped-text", planted(lambda: utterance(9, 4), "And so it is. " * 4))],
    "review labels": [("off-pitch", wrong_note)],
}


def cases():
    for remedy in REMEDIES:
        for code, plant in CASES[remedy.name]:
            marks = [pytest.mark.models] if code in NEED_SLICING else []
            yield pytest.param(remedy, code, plant, id=f"{remedy.name}-{code}", marks=marks)


def offered(report, code):
    (fix,) = (fix for fix in report["verdict"]["fixes"] if fix["code"] == code)
    return fix


def assert_gone(code, report):
    """Assert that no clip is lost to a fault, and that no kept clip has the warning."""
    assert report["kept"]
    assert report["verdict"]["lost"]["clips"] == 0
    assert code not in {*report["counts"]["warnings"], *fixes(report)}


def fixes(report):
    return [fix["code"] for fix in report["verdict"]["fixes"]]


def correct_in_review(words):
    given = review.command("review").make_context("review", words[1:]).params
    options = {name: given[name] for name in ("target", "dictionary") if given[name]}
    corrections = given["corrections"] or USUAL_CORRECTIONS
    with open_editor(list(given["sources"]), corrections, options) as it:
        worst = it.find("", 0, 1)[1][0]
        if given["target"] == "diffsinger":
            it.edit_labels(worst.key, Rename("notes", 3, "D4"))
        else:
            it.relabel(worst.key, text=f"{TEXT} And more are said after them.")


@pytest.mark.parametrize(("remedy", "code", "plant"), list(cases()))
def test_a_remedy_cures_its_fault(remedy, code, plant, request):
    command = plant(request)
    before = checked(*command)
    fix = offered(before, code)
    assert fix["flags"] == remedy.flags.format(code=code).split()
    assert fix["clips"] == 1
    words = words_of(fix["command"])
    if words[0] == "review":
        correct_in_review(words)
        words = command
    after = checked(*words, *(["--asr", TINY] if "--transcribe" in words else []))
    if remedy.name == "reject":
        assert [(entry["id"], entry["code"]) for entry in after["rejected"]] == [("bad", code)]
        assert fixes(after) == []
    else:
        assert_gone(code, after)
        assert after["kept"] >= before["clips_in"] - (code == "duplicate")


def test_a_remedys_other_codes_are_ones_that_it_acts_on():
    codes = {remedy.name: set(remedy.codes) for remedy in REMEDIES}
    assert codes["reject"] <= set(warning_codes())
    assert codes["review"] <= OF_TEXT


def test_a_rejected_clip_is_mended_by_hand():
    clean_clips()
    say("bad", utterance(9))
    Path("in/bad.wav").write_bytes(b"not audio")
    fix = offered(checked(*SPEECH), "bad-audio")
    assert fix["sentence"].startswith("Mend 1 clip rejected for bad-audio")
    say("bad", utterance(9))
    assert_gone("bad-audio", checked(*SPEECH))


def test_a_selection_that_keeps_nothing_is_what_to_fix():
    clean_clips()
    assert fixes(checked(*SPEECH, "--where", "seconds > 100")) == ["not-selected"]
    assert_gone("not-selected", checked(*SPEECH, "--where", "seconds > 1"))


def test_a_fault_of_most_clips_is_mended_and_not_rejected():
    for number in range(3):
        say(f"c{number}", np.clip(utterance(number) * 9, -1, 1))
    report = checked(*SPEECH)
    assert offered(report, "clipped")["flags"] == []
    assert report["verdict"]["fit"] == "doubtful"
    clean_clips()
    assert_gone("clipped", checked(*SPEECH))


def test_as_much_more_audio_as_is_asked_for_is_enough():
    for number in range(8):
        say(f"c{number}", utterance(number, 10))
    verdict = checked(*XTTS, "--no-quality")["verdict"]
    assert "80.0 s is too little" in verdict["reason"]
    (fix,) = verdict["fixes"]
    assert (fix["code"], fix["sentence"]) == (TOO_LITTLE, "Add about 1 minute of recordings.")
    for number in range(6):
        shutil.copy(f"in/c{number}.wav", f"in/more{number}.wav")
        shutil.copy(f"in/c{number}.txt", f"in/more{number}.txt")
    assert fixes(checked(*XTTS, "--no-quality")) == []


def test_phonemes_that_were_lost_with_a_clip_are_not_to_be_recorded():
    song = Song(shutil.copytree(EXAMPLE, Path("in")), Path("out"))
    with (song.raw / "dictionary.txt").open("a") as file:
        file.write("zu\tzz u\nxu\txx u\n")
    rows = song.rows()
    phonemes = rows[2]["ph_seq"].split()
    song.edit("phrase_3", "ph_seq", None, " ".join([phonemes[0], "xx", *phonemes[2:]]))
    song.wav("phrase_3").rename("away.wav")

    def gaps():
        return [w["message"] for w in checked(*SONGS)["warnings"] if w["code"] == "coverage-gap"]

    record, mend = gaps()[:2]
    assert record.endswith("them: zz. Add clips that use them, or take them out of the dictionary.")
    assert re.search(r"them: .*\bxx\b.* mend or restore phrase_3\.$", mend)
    assert record in [fix["sentence"] for fix in checked(*SONGS)["verdict"]["fixes"]]
    Path("away.wav").rename(song.wav("phrase_3"))
    assert gaps() == [record]
    (song.raw / "dictionary.txt").write_text(
        (song.raw / "dictionary.txt").read_text().replace("zu\tzz u\n", "")
    )
    assert_gone("coverage-gap", checked(*SONGS))


def test_fixes_are_the_three_that_gain_the_most():
    clean_clips(8)
    say("quiet", utterance(10, 6) / 50, f"{TEXT} And then a few more of them follow, as you hear.")
    say("late", np.pad(utterance(11), (3 * RATE, 0)))
    say("clipped", np.clip(utterance(12, 4) * 9, -1, 1), f"{TEXT} And a few more follow.")
    say("blank", utterance(13, 3), text="")
    assert fixes(checked(*SPEECH)) == ["missing-text", "clipped", "quiet"]


def test_a_flag_that_was_given_already_is_not_offered_again():
    clean_clips()
    say("bad", np.concatenate([[0.9], utterance(9) / 50]))  # The click leaves no room for gain.
    assert offered(checked(*SPEECH, "--loudness", "-23"), "quiet")["flags"] == []


def faulty_sources(name):
    if not TARGETS.load(name).is_speech:
        song = Song(shutil.copytree(EXAMPLE, Path("in")), Path("out"))
        samples, rate = soundfile.read(song.wav("phrase_1"))
        soundfile.write(song.wav("phrase_1"), samples / 200, rate, "FLOAT")
        return
    clean_clips(2)
    say("quiet", utterance(9) / 50)
    say("late", np.pad(utterance(10), (3 * RATE, 0)))
    say("blank", utterance(11), text="")


NEEDS = {"gpt-sovits": "sovits_text", "soundstorm": "gruut", "vall-e": "arpabet"}
NEEDS |= {"packed": "arpabet", "styletts2": "espeak"}
BUILT_IN = [name for name in TARGETS.names() if TARGETS.load(name).__module__.startswith("voxmill")]


@pytest.mark.parametrize(
    "name",
    [pytest.param(n, marks=[pytest.mark.models] if n in NEEDS else []) for n in BUILT_IN],
)
def test_no_target_is_advised_a_flag_that_it_refuses(name, request):
    if name in NEEDS:
        request.getfixturevalue(NEEDS[name])
    faulty_sources(name)
    report = voxmill.check(name, "in", language="en")
    verdict = report.verdict
    said = [
        *(entry.message for entry in report.rejected + report.warnings),
        *(line for fix in verdict.fixes for line in (fix.sentence, *fix.command)),
        *(f"{item.sentence} {item.option}" for item in verdict.unchecked),
        *verdict.next_command,
    ]
    advised = set(re.findall(r"--[a-z-]+", " ".join(said)))
    command = app.commands["prepare"].get_command(None, name)
    taken = {flag for option in command.params for flag in option.opts}
    assert advised <= taken - TARGETS.load(name).cannot_take.keys()
    assert "quiet" in (report.rejected if name == "rvc" else report.warnings).counts
    assert ("--loudness" in advised) == (name != "manifest")


def test_a_finished_folder_is_offered_no_flag_and_no_review():
    voxmill.prepare("diffsinger", EXAMPLE, out="out")
    verdict = voxmill.check("diffsinger", "out").verdict
    assert "far too little" in verdict.reason
    assert [line for line in verdict.next_command if "prepare" in line or REVIEW in line] == []
    assert [item.option for item in verdict.unchecked if item.option] == []


@pytest.mark.parametrize(
    ("message", "fitted"),
    [
        ("It is quiet. Turn it up, as --loudness does.", "It is quiet. Turn it up."),
        ("It is long. Add --slice, to cut it. Or wait.", "It is long. Or wait."),
        ("It is gone. To keep it, restore it in `voxmill review`.", "It is gone."),
        ("It says 'use --slice'. Correct it.", None),
        ("It is long. Try --slice-more.", None),
    ],
)
def test_advice_goes_by_whole_clauses(message, fitted):
    assert without_advice(message, {"--loudness", "--slice", REVIEW}) == (fitted or message)
