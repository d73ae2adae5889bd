"""A report says whether its data is fit, what was not checked, and what to do next."""

import json
import shutil
import subprocess
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

import voxmill
from songs import EXAMPLE
from speech import make
from verdicts import TEXT, checked, clean_clips, say, utterance, words_of
from voxmill.cli.main import app
from voxmill.corpus.clip import Clip, Fault
from voxmill.corpus.ledger import Ledger
from voxmill.pipeline.report import report_of
from voxmill.pipeline.write import NothingWrittenError
from voxmill.report.privacy import command_without_user
from voxmill.report.summary import summarise
from voxmill.targets.commands import shell_lines


@pytest.fixture(autouse=True)
def _in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def stored(name="voxmill-report"):
    return json.loads(Path(f"out/{name}.json").read_bytes())


def reports():
    return sorted(path.name for path in Path("out").glob("voxmill-report*"))


def unchecked(report):
    return {item.what: (item.clips, item.option) for item in report.verdict.unchecked}


def test_a_few_seconds_of_singing_are_far_too_little():
    report = voxmill.prepare("diffsinger", EXAMPLE, out="out")
    verdict = stored()["verdict"]
    assert verdict["outcome"] == "Wrote 4 clips (6.8 s) for diffsinger to out."
    assert (verdict["fit"], verdict["out"], verdict["failure"]) == ("no", "out", "")
    assert "6.8 s is far too little" in verdict["reason"]
    assert verdict["next_command"][0] == "Add about 60 minutes of recordings. Then run again:"
    assert abs(datetime.now(UTC) - datetime.fromisoformat(verdict["when"])).total_seconds() < 600
    assert verdict["reason"] in list(summarise(report))
    assert report.summary["reference_clips"] == {}


def test_a_general_format_asks_for_no_amount_and_is_followed_by_its_use():
    clean_clips()
    report = voxmill.prepare("lhotse", "in", out="out")
    assert (report.verdict.fit, report.verdict.fixes) == ("yes", [])
    assert report.verdict.next_command == list(report.next_steps) != []


def test_large_losses_and_grave_warnings_raise_doubt():
    clean_clips(8)
    say("bad", utterance(9, 4), "And so it is. " * 4)
    verdict = voxmill.check("lhotse", "in").verdict
    assert verdict.reason.endswith("well. The warning looped-text is on 1 of its 9 clips.")
    for name in "bad", "c0", "c1":
        Path(f"in/{name}.wav").write_bytes(b"not audio")
    verdict = voxmill.check("lhotse", "in").verdict
    assert verdict.reason == "It may not train well. Faults cost it about 33% of the audio."


def test_a_check_is_followed_by_the_prepare_that_matches_it():
    clean_clips()
    options = "--where", "id != 'c1'", "--replace", "Some", "-Any", "--no-quality", "--loudness=-20"
    check = checked("check", "ljspeech", "in", "--language", "en", *options, "--out", "out")
    words = words_of(check["verdict"]["next_command"])
    CliRunner().invoke(app, words, catch_exceptions=False)
    assert (stored()["written"], stored()["rejected"]) == (True, check["rejected"])
    assert "-Any words" in Path("out/metadata.csv").read_text("utf-8")
    assert "quality" in [item["what"] for item in stored()["verdict"]["unchecked"]]
    assert words[words.index("--loudness") + 1] == "-20.0"


def test_a_check_offers_no_folder_that_exists_or_holds_the_sources():
    clean_clips()
    Path("lhotse-data").mkdir()
    for out in None, "in":
        words = words_of(voxmill.check("lhotse", "in", out=out).verdict.next_command)
        assert words == ["prepare", "lhotse", "in", "--out", "lhotse-data-2"]


def test_a_check_names_what_only_writing_needs():
    clean_clips()
    last = voxmill.check("fish-speech", "in").verdict.next_command[-1]
    assert last == "Add --trainer-dir DIR, which only writing needs."


@pytest.mark.posix
def test_a_stored_command_names_no_user_and_still_runs(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(home := tmp_path / "home" / "zelda"))
    paths = [str(home / "my voice" / "it's"), str(home / "out")]
    (line,) = command_without_user(shell_lines("printf", r"%s\n", *paths))
    assert "zelda" not in line
    assert subprocess.check_output(["sh", "-c", line], text=True).splitlines() == paths


def test_what_was_not_checked_is_said():
    clean_clips()
    usual = {"texts": (4, "--verify-text"), "speakers": (4, "--speakers auto")}
    assert unchecked(voxmill.check("lhotse", "in")) == usual
    report = voxmill.check("lhotse", "in", quality=False)
    assert unchecked(report) == usual | {"quality": (4, "--quality")}
    assert report.verdict.fit == "doubtful"
    assert unchecked(voxmill.check("diffsinger", EXAMPLE)) == {}


def test_clips_with_no_text_are_said_to_have_none():
    clean_clips()
    say("blank", utterance(9), text="")
    assert unchecked(voxmill.check("manifest", "in"))["no-text"] == (1, "--transcribe")


def test_stored_codes_are_timed_and_unchecked():
    files = {f"a/{n}.npy": np.full((8, 215), n) for n in range(2)}
    source = make(Path("in"), files | {f"a/{n}.txt": TEXT for n in range(2)})
    report = voxmill.check("fish-speech", source)
    assert unchecked(report) == {"codes": (2, "")}
    assert report.verdict.kept.seconds == pytest.approx(20, abs=0.1)


def test_whispers_texts_are_counted_until_they_are_read(models, silero, shared):
    from standins import downloaded
    from voxmill.review.loading import open_editor

    downloaded(tiny := "openai/whisper-tiny", "model.safetensors")
    clean_clips(1)
    shutil.copy(shared / "data/speech/lj/LJ001-0002.wav", "in")
    options = {"transcribe": True, "asr": tiny}
    report = voxmill.check("lhotse", "in", **options)
    assert (report.verdict.whisper_texts, unchecked(report)["whisper"]) == (
        1,
        (1, "voxmill review"),
    )

    def after(edit):
        with open_editor([Path("in")], Path("corrections.jsonl"), options) as editor:
            edit(editor, editor.find("LJ001", 0, 1)[1][0].key)
        return voxmill.check("lhotse", "in", **options).verdict.whisper_texts

    assert after(lambda editor, key: editor.move(key, 0.01, 1.85)) == 1
    assert after(lambda editor, key: editor.relabel(key, text="In being modern.")) == 0


@pytest.mark.parametrize(
    ("clips", "options", "reason", "next_step"),
    [
        (1, {}, "two", "Do as the error says."),
        (3, {"strict": True}, "--strict allows none of these", "Mend 1 clip"),
    ],
)
def test_a_failed_run_has_its_reason(song, clips, options, reason, next_step):
    for row in song.rows()[clips:]:
        song.wav(row["name"]).unlink()
    song.save(song.rows()[: clips + bool(options)])
    with pytest.raises(NothingWrittenError) as failed:
        voxmill.prepare("diffsinger", song.raw, out="out", **options)
    verdict = stored()["verdict"]
    assert reason in verdict["failure"]
    assert str(failed.value).startswith(verdict["failure"])
    assert (verdict["fit"], verdict["out"]) == ("no", "")
    assert verdict["next_command"][0].startswith(next_step)


def test_a_failure_that_is_not_the_clips_is_not_answered_with_a_fix():
    clean_clips()
    make(Path("out"), {"metadata.csv": "mine"})
    with pytest.raises(NothingWrittenError):
        voxmill.prepare("ljspeech", "in", out="out", language="en")
    verdict = stored()["verdict"]
    assert "was not written by voxmill" in verdict["failure"]
    assert verdict["next_command"][0].startswith("Do as the error says.")


def test_no_report_outlives_the_run_that_outdates_it():
    clean_clips(2)
    mine = make(Path("out"), {"voxmill-report.notes.txt": "mine"}) / "voxmill-report.notes.txt"

    def run(command, **options):
        """Return what each JSON file and page is a report of, by the end of its name."""
        try:
            getattr(voxmill, command)("lhotse", "in", out="out", **options)
        except NothingWrittenError:
            assert options
        found = {}
        for stem in {name.rpartition(".")[0] for name in reports() if name != mine.name}:
            report = stored(stem)
            assert Path(f"out/{stem}.html").is_file()
            kind = "failure" if report["verdict"]["failure"] else "check"
            found[stem.removeprefix("voxmill-report")] = "data" if report["written"] else kind
        return found

    failing = {"min_seconds": 9}
    assert run("check") == {"": "check"}
    assert run("prepare", **failing) == {"": "failure"}
    assert run("check") == {"": "check"}
    assert run("prepare") == {"": "data"}
    assert run("check") == {"": "data", "-check-lhotse": "check"}
    assert run("prepare", **failing) == {"": "data", ".failed": "failure"}
    assert run("check") == {"": "data", ".failed": "failure", "-check-lhotse": "check"}
    assert run("prepare") == {"": "data"}
    assert mine.read_text() == "mine"


def test_another_targets_check_gives_up_the_usual_name():
    clean_clips(2)
    voxmill.check("kaldi", "in", out="out")
    voxmill.check("piper", "in", out="out")
    voxmill.prepare("lhotse", "in", out="out")
    assert (stored()["target"], stored("voxmill-report-check-piper")["target"]) == (
        "lhotse",
        "piper",
    )


def test_a_rejected_clip_has_its_other_faults_and_adds_to_no_warning():
    clean_clips()
    say("bad", np.clip(utterance(9) * 9, -1, 1), text="")
    report = voxmill.check("kaldi", "in")
    (entry,) = report.rejected
    assert (entry.code, entry.also) == ("missing-text", ("clipped",))
    assert "of its samples are clipped" in entry.message
    assert report.warnings.counts == {}


def test_a_clip_that_is_left_out_is_not_counted_as_partly_trained():
    ledger = Ledger(clips_in=2)
    for name in "ab":
        clip = Clip(id=name, source=name)
        ledger.judge(clip, [Fault("partly-dropped", "s1 will not train on it.", rejects=False)])
        ledger.judge(clip, [Fault("not-selected", "--where does not hold.")])
    lines = list(summarise(report_of("gpt-sovits", ledger, {}, {"check": True})))
    assert "0 of 2 clips will train; 2 left out by choice." in lines
    assert [line for line in lines if line.startswith(("Warning", "Rejected"))] == []


KINDS = ("clean", "quiet", "copy", "blank", "missing", "repeated")


@settings(max_examples=12, suppress_health_check=[HealthCheck.function_scoped_fixture])
@example(kinds=list(KINDS), options={"where": "id != '1'", "best_minutes": 0.04, "dedupe": True})
@given(
    kinds=st.lists(st.sampled_from(KINDS), min_size=1, max_size=7),
    options=st.fixed_dictionaries(
        {},
        optional={
            "where": st.sampled_from(["id != '1'", "id < '3'", "0"]),
            "best_minutes": st.just(0.07),
            "dedupe": st.just(True),
            "reject": st.just(["quiet"]),
        },
    ),
)
def test_the_numbers_add_up(kinds, options):
    rows = []
    for number, kind in enumerate(kinds):
        name = f"{kind}{number}"
        if kind != "missing" and not Path(f"in/{name}.wav").exists():
            say(name, utterance(0 if kind == "copy" else number) / (50 if kind == "quiet" else 1))
        row = {"id": "0" if kind == "repeated" else str(number), "audio_filepath": f"{name}.wav"}
        rows.append(json.dumps(row | ({} if kind == "blank" else {"text": TEXT})))
    make(Path("in"), {"list.jsonl": "\n".join(rows)})
    report = voxmill.check("kaldi", "in/list.jsonl", **options)
    verdict = report.verdict
    kept, lost, left_out = verdict.kept, verdict.lost, verdict.left_out
    assert len(kinds) == report.clips_in == report.kept + len(report.rejected)
    assert (kept.clips, lost.clips + left_out.clips) == (report.kept, len(report.rejected))
    chosen = sum(entry.code in ("not-selected", "duplicate") for entry in report.rejected)
    assert left_out.clips == chosen
    assert (kept.seconds, left_out.seconds) == (2 * kept.clips, 2 * chosen)
    assert kept.seconds + lost.seconds + left_out.seconds == 2 * (
        len(kinds) - kinds.count("missing")
    )
    if "reject" not in options:
        faulty = {"blank", "missing"} | ({"repeated"} if kinds[1:].count("repeated") else set())
        assert lost.clips == sum(k in faulty for k in kinds) - (kinds[0] == "repeated" in faulty)
    for fix in verdict.fixes:
        assert fix.clips <= (chosen if fix.code == "not-selected" else max(kept.clips, lost.clips))
    assert all(item.clips == kept.clips for item in verdict.unchecked)
    (line,) = (line for line in summarise(report) if " clips will train" in line)
    assert (f"; {chosen} left out by choice" in line) == bool(chosen)
    assert ("will not" in line) == bool(lost.clips)
