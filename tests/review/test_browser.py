"""The review's page in a browser: by keys, by mouse, and with an input method."""

import json
import re
import shutil
import webbrowser
from queue import Queue
from urllib.parse import urlsplit

import pytest
import soundfile
from msgspec.structs import replace
from werkzeug import Response

import voxmill
from browsers import MARKUP, compose, press_while_composing
from reviews import expect
from shows import Interview, Show, make_up_prints
from speech import RATE, make, manifest, tone
from voxmill.formats.corrections import read_corrections
from voxmill.report.codes import explain
from voxmill.review.access import opened_in_browser
from voxmill.stages.channels import ChooseChannels

pytestmark = pytest.mark.browser


def test_three_corrections_outlive_a_kill_and_only_they_are_recomputed(review, tmp_path, gruut):
    texts = {"ash": "Helo there.", "birch": "It runs on.", "cedar": "A cough.", "elm": "Fine."}
    make(tmp_path / "voice", {f"{name}.lab": text for name, text in texts.items()})
    for number, name in enumerate(texts):
        soundfile.write(tmp_path / "voice" / f"{name}.wav", tone(2, 200 + 50 * number), RATE)
    options = {"cache": tmp_path / "cache", "workers": 1, "language": "en", "scheme": "gruut"}
    voxmill.prepare("manifest", tmp_path / "voice", out=tmp_path / "out", **options)

    # With the same cache, the review might measure the edited clip before it is killed.
    review.start("voice", "--cache=its-own", "--language=en")
    review.find("ash", "ash")
    review.save("Enter Home ArrowRight ArrowRight l Enter", "text of ash")
    review.find("birch", "birch")
    review.save("Shift+E", "boundary of birch")
    review.find("cedar", "cedar")
    review.save("d", "drop of cedar")
    assert not review.complaints
    review.kill()

    review.press("Enter ! Enter")
    expect(review.page.get_by_role("alert")).to_contain_text("Not saved: the text of cedar")
    expect(review.page.locator("#clips li")).to_contain_text("not saved")
    expect(review.page.locator("#text")).to_have_value("A cough.!")

    options["corrections"] = tmp_path / "corrections.jsonl"
    report = voxmill.prepare("manifest", tmp_path / "voice", out=tmp_path / "out", **options)
    assert {name: (c["text"], c["duration"]) for name, c in manifest(tmp_path / "out").items()} == {
        "ash": ("Hello there.", 2),
        "birch": ("It runs on.", 1.8),
        "elm": ("Fine.", 2),
    }
    assert [entry.id for entry in report.rejected] == ["cedar"]
    for step in ("phonemes", "audio", "quality"):  # The first for ash, and the others for birch.
        assert report.steps[step] == {"computed": 1, "cached": 2}
    assert max(counts["computed"] for counts in report.steps.values()) == 1


def test_every_other_edit(review, tmp_path):
    soundfile.write(tmp_path / "talk.wav", tone(130), RATE)
    texts = ["\U0001f600 one two", MARKUP, *(f"line {n}" for n in range(2, 60))]
    lines = (
        {"id": f"c{n}", "audio_filepath": "talk.wav", "offset": 2 * n + 1, "duration": 1, "text": t}
        for n, t in enumerate(texts)
    )
    make(tmp_path, {"clips.jsonl": "\n".join(map(json.dumps, lines))})
    review.open("clips.jsonl", keep_markup=True)
    page, rows = review.page, review.texts()
    review.arrive("c0")
    expect(rows.nth(1)).to_have_text(MARKUP)
    review.press("Space")
    expect(page.locator("#cursor")).to_have_text("Cursor 0:02.00")

    review.save("Shift+ArrowLeft x End ArrowLeft ArrowLeft ArrowLeft Enter", "split")
    assert rows.all_inner_texts()[:3] == ["\U0001f600 one", "two", MARKUP]
    expect(page.locator("#bounds")).to_contain_text("0:01.00 to 0:01.50")
    review.save("m", "merge")
    assert rows.all_inner_texts()[:2] == texts[:2]
    review.save("u u", "undo")
    expect(page.locator("#verdict")).to_have_text("Not flagged")
    expect(page.locator("#count")).to_contain_text("1 of 60 clips")

    review.press("j s")
    page.keyboard.insert_text("山")
    review.save("d Enter", "speaker of c1")
    review.save("l j a Enter", "language of c1")

    review.arrive("c1")
    handle = page.locator("[part~=region-handle-right]")
    handle.hover()
    wave = page.locator("#waveform").bounding_box()
    page.mouse.down()
    page.mouse.move(wave["x"] + wave["width"] * 0.75, wave["y"] + 50, steps=3)
    page.mouse.up()
    review.save("", "boundary of c1")
    assert not review.complaints
    [saved] = map(json.loads, (tmp_path / "corrections.jsonl").read_bytes().splitlines()[1:])
    assert (saved["speaker"], saved["language"]) == ("山d", "ja")
    assert saved["end"] == pytest.approx(4.5, abs=0.1)

    # Another tab's change is not written over unseen.
    address = page.url
    (row,) = page.request.get(address + "clips?query=山d").json()["rows"]
    page.request.post(address + "changes", data={"do": "relabel", "key": row["key"], "text": "New"})
    review.press("Enter ! Enter")
    expect(page.get_by_role("alert")).to_contain_text("its text is now 'New'")
    review.save("Enter", "text of c1")
    expect(rows.nth(1)).to_have_text(MARKUP + "!")

    review.save("Control+z", "undo")
    review.find("line", "c2")
    # This clip leaves the matches, and the next page must still skip none.
    review.save("Enter Control+a z Enter", "text of c2")
    review.press("PageDown")
    review.arrive("c52")
    review.find("line 5", "c5")
    review.press("b")
    expect(page.get_by_role("dialog")).to_contain_text("Drop all 15 clips")
    review.press("Enter")
    expect(page.locator("#clips")).to_be_focused()
    assert "drop" not in (tmp_path / "corrections.jsonl").read_text("utf-8")
    review.press("b")
    expect(page.get_by_role("dialog")).to_be_visible()
    review.save("Tab Enter", "drop of 15 clips")
    expect(page.locator("#clips li.asked")).to_have_count(15)
    page.set_viewport_size({"width": 360, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_no_words_are_lost_when_a_clip_changes_under_the_typing(review, tmp_path):
    soundfile.write(tmp_path / "talk.wav", tone(8), RATE)
    lines = (
        {"id": f"c{n}", "audio_filepath": "talk.wav", "offset": 2 * n + 1, "duration": 1, "text": t}
        for n, t in enumerate(["one", "two", "three four"])
    )
    make(tmp_path, {"clips.jsonl": "\n".join(map(json.dumps, lines))})
    review.open("clips.jsonl")
    page, rows = review.page, review.texts()
    review.arrive("c0")

    held = review.hold("changes", "m")
    review.press("Enter ! Enter")
    held.answer()
    expect(page.get_by_role("alert")).to_contain_text("its text became 'one two'")
    expect(page.locator("#text")).to_have_value("one!")
    expect(page.locator("#clips li").first).to_contain_text("not saved")
    page.locator("#name").click()  # Leaving the field does not choose the typed words.
    expect(page.get_by_role("alert")).to_contain_text("its text became 'one two'")
    review.press("Enter Escape")
    expect(page.locator("#text")).to_have_value("one two")

    review.press("j Enter !")
    (row,) = page.request.get(page.url + "clips?query=three").json()["rows"]
    split = {"do": "split", "key": row["key"], "at": 5.5, "text_at": 6}
    assert page.request.post(page.url + "changes", data=split).ok
    review.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("Was it split")
    expect(rows).to_have_text(["one two", "three four", "three", "four"])
    expect(page.locator("#text")).to_have_value("three four!")
    review.save("Escape j d", "drop")
    expect(rows).to_have_text(["one two", "three", "four"])
    expect(page.locator("#count")).to_contain_text("2 of 3 clips")


def test_no_key_acts_on_a_clip_other_than_the_one_meant(review, tmp_path):
    make(tmp_path / "voice", {"a.wav": 2, "a.txt": "one two", "b.wav": 3, "b.txt": "three"})
    review.open("voice")
    page = review.page
    review.arrive("a")

    review.press("Shift+ArrowRight x !")
    (row,) = page.request.get(page.url + "clips?query=one").json()["rows"]
    page.request.post(
        page.url + "changes", data={"do": "relabel", "key": row["key"], "text": "A B"}
    )
    review.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("Not saved: the text of a")
    review.press("Escape")
    expect(review.texts()).to_have_text(["A B", "three"])

    page.locator("#filter").evaluate("field => { field.value = 'three' }")
    held = review.hold("clips", "/ Enter")
    review.press("d")
    held.answer()
    review.save("", "drop of b")


@pytest.fixture
def dialogue(tmp_path):
    """Write three clips of one recording, of which the last is too long for XTTS."""
    clips = [(1, 1, "one", "amy"), (2, 1, "two", "bo"), (4, 12, "three", "bo")]
    lines = (
        {"id": f"c{n}", "audio_filepath": "talk.wav"}
        | dict(zip(("offset", "duration", "text", "speaker"), clip, strict=True))
        for n, clip in enumerate(clips)
    )
    make(tmp_path, {"talk.wav": 17, "clips.jsonl": "\n".join(map(json.dumps, lines))})
    return "clips.jsonl"


def test_typing_on_while_a_save_is_refused_runs_no_shortcut(review, dialogue):
    review.open(dialogue)
    page = review.page
    review.arrive("c0")
    review.save("Enter ! Enter", "text of c0")
    held = review.hold("changes", "Enter ? Enter")
    page.keyboard.type(" mud")  # Play, merge, undo and drop.
    held.answer(Response("The disk is full.", 400))
    expect(page.get_by_role("alert")).to_contain_text("The disk is full")
    expect(page.locator("#text")).to_have_value("one!? mud")
    page.keyboard.type("dy")
    expect(page.locator("#text")).to_have_value("one!? muddy")

    # After a save that succeeds, the keys that were held back are shortcuts.
    held = review.hold("changes", "Enter")
    review.press("j Enter s Enter j")
    held.answer()
    review.arrive("c2")
    expect(review.texts()).to_have_text(["one!? muddy", "twos", "three"])
    review.save("u", "undo of the text of c1")
    review.save("y", "redo of the text of c1")
    expect(review.texts()).to_have_text(["one!? muddy", "twos", "three"])


def test_no_slip_costs_an_edit_or_hides_a_rejection(review, dialogue):
    review.open(dialogue, target="ljspeech")
    page, alert = review.page, review.page.get_by_role("alert")
    review.arrive("c2")
    review.save("e", "boundary of c2")
    expect(page.locator("#faults")).to_contain_text("11.98")
    expect(page.locator("#verdict")).to_have_text("Rejected")

    review.press("j")
    review.arrive("c0")
    review.press("m")
    expect(page.get_by_role("dialog")).to_contain_text("“amy”, and that of c1 is “bo”")
    review.press("Enter")
    expect(page.locator("#status")).to_have_text("Nothing changed")
    review.press("m")
    expect(page.get_by_role("dialog")).to_be_visible()
    review.save("Tab Enter", "merge of c0")
    review.save("Control+z", "undo of the merge")

    review.find("two", "c1")
    review.save("d", "drop of c1")
    review.press("b")
    expect(alert).to_contain_text("No kept clip matches")
    review.press("u")
    expect(alert).to_contain_text("changed nothing")
    expect(page.locator("#verdict")).to_have_text("Dropped")

    review.find("one", "c0")
    review.save("Shift+R", "boundary of c0")
    review.find("two", "c1")
    review.press("d")
    expect(alert).to_contain_text("It overlaps c0")
    expect(page.locator("#text")).to_have_value("two")


def test_a_page_outlives_a_restart_and_a_renumbering(review, tmp_path, monkeypatch):
    voice = make(tmp_path / "voice", {"1.wav": 1, "9.wav": 2, "1.lab": "same", "9.lab": "last"})
    for suffix in (".wav", ".lab"):
        shutil.copy2(voice / f"1{suffix}", voice / f"2{suffix}")
    page, opened, address = review.page, Queue(), review.serve("voice", "--no-quality")
    monkeypatch.setattr(webbrowser, "open", opened.put)
    with opened_in_browser(address):
        page.goto(opened.get(timeout=30), wait_until="commit")
        review.arrive("1")
    review.save("Enter ! Enter", "text of 1")
    review.save("j j Enter ? Enter", "text of 9")
    review.press("b")
    expect(page.get_by_role("dialog")).to_be_visible()
    review.save("Tab Enter", "drop of 3 clips")
    assert not page.context.cookies()

    review.kill()
    for old, new in ("23", "12"):
        for suffix in (".wav", ".lab"):
            (voice / f"{old}{suffix}").rename(voice / f"{new}{suffix}")
    make(voice, {"9.wav": 3})
    again = review.serve("voice", "--no-quality", f"--port={urlsplit(address).port}")
    assert page.request.get(address + "clips").status == 403
    review.press("n")
    expect(page.get_by_role("dialog")).to_contain_text("Restore all 2 clips")
    review.save("Tab Enter", "return of 2 clips")
    assert page.url == again
    page.reload()
    expect(review.texts()).to_have_text(["same!", "same", "last"])
    expect(page.locator("#unplaced")).to_contain_text("text “last?”, dropped")
    review.save("u", "undo of the return")
    review.save("u", "undo of the drop of 3 clips")
    expect(page.locator("#clips li.asked")).to_have_count(0)


def test_an_input_methods_keys_neither_save_nor_cancel_nor_act(review, dialogue, tmp_path):
    review.open(dialogue)
    page = review.page
    review.arrive("c0")
    page.locator("#speakers summary").click()
    fields = [*map(page.locator, ("#filter", "#text", "#speaker")), page.get_by_label("Name of bo")]
    for field in fields:
        field.fill("")
        compose(page, "やま")
        for key in ("Enter", "Escape", "ArrowDown", "d"):
            press_while_composing(page, key)
        # Safari ends the composition first, and marks its last key only by this code.
        field.dispatch_event("keydown", {"key": "Enter", "keyCode": 229})
        expect(field).to_be_focused()
        expect(field).to_have_value("やま")
        page.keyboard.insert_text("山")  # This ends it, so the next key is the page's.
        review.press("Escape")
        expect(page.locator("#clips")).to_be_focused()
        review.arrive("c0")
    page.locator("#clips").dispatch_event("keydown", {"key": "d", "isComposing": True})
    page.locator("#text").fill("")
    compose(page, "山")
    page.keyboard.insert_text("山")
    review.save("Enter", "text of c0")
    ((_, line),) = read_corrections(tmp_path / "corrections.jsonl")
    assert (line.text[0], line.speaker, line.drop) == ("山", None, False)


def test_the_mouse_alone_plays_pauses_splits_and_saves(review, dialogue):
    review.open(dialogue)
    page, cursor = review.page, review.page.locator("#cursor")
    page.get_by_role("option").last.click()
    review.arrive("c2")
    review.click("Play")
    expect(cursor).to_have_text(
        re.compile(r"0:(04\.[3-9]|0[5-9]|1[0-5])")
    )  # The audio's own clock.
    review.click("Pause")
    expect(page.locator("#play")).to_have_text("Play")
    paused = cursor.inner_text()

    expect(page.locator("#save")).to_be_disabled()
    page.locator("#text").fill("not this")
    review.click("Cancel")
    expect(page.locator("#text")).to_have_value("three")
    page.locator("#text").fill("three four")
    review.click("Save")
    review.saved("text of c2")
    assert cursor.inner_text() == paused

    page.locator("#waveform").click()
    review.click("Split")
    page.locator("#text").click(position={"x": 4, "y": 15})
    review.press("ArrowRight ArrowRight")
    review.click("Split here")
    review.saved("split of c2")
    expect(review.texts()).to_have_text(["one", "two", "th", "ree four"])

    review.click("E", page.locator("#keys"))
    review.saved("boundary of c2_part1")
    page.get_by_role("button", name="W", exact=True).click(modifiers=["Shift"])
    expect(page.locator("#bounds")).to_contain_text("0:04.20 to")
    review.click("Undo")
    expect(page.locator("#bounds")).to_contain_text("0:04.00 to")
    # Esc's action is to close the red bar, which a click on it does too.
    keyed = page.evaluate("import('./assets/keys.js').then(keys => Object.values(keys.ACTIONS))")
    clicked = page.locator("[data-action]").evaluate_all("all => all.map(b => b.dataset.action)")
    assert set(keyed) - set(clicked) == {"dismiss", None}
    assert not review.complaints


def test_badges_languages_and_a_narrow_window(review, dialogue, monkeypatch):
    def transcribe(_, clips, _context):
        return (replace(clip, is_transcribed=clip.id != "c0") for clip in clips)

    monkeypatch.setattr(ChooseChannels, "run", transcribe)
    review.page.set_viewport_size({"width": 400, "height": 600})
    review.open(dialogue, target="ljspeech")
    page, badges = review.page, review.page.locator("#clips code")
    review.arrive("c2")
    for scroll in (0, 9999):
        page.evaluate("top => scrollTo(0, top)", scroll)
        for button in ("#play", "#drop"):
            expect(page.locator(button)).to_be_in_viewport(ratio=1)

    expect(badges).to_have_text(["too-long", "Whisper", "Whisper"])
    assert explain("too-long") in badges.first.get_attribute("title")
    badges.last.click()
    expect(review.texts()).to_have_text(["three", "two"])
    badges.first.click()
    expect(review.texts()).to_have_text(["three"])
    expect(page.locator("#filter")).to_have_value("is:transcribed code:too-long")
    expect(page.locator("#meaning")).to_contain_text(explain("too-long"))
    expect(page.locator("#author")).to_have_text("Whisper")
    review.click("Confirm text")
    expect(page.locator("#author")).to_be_empty()
    review.click("Clear")
    expect(badges).to_have_text(["edited", "too-long", "Whisper"])

    language = page.get_by_label("Language: a code such as")
    language.fill("klingon")
    review.click("Save")
    expect(page.get_by_role("alert")).to_contain_text("'klingon' is not a language")
    language.fill("Japanese")
    review.click("Save")
    expect(language).to_have_value("ja")


def test_a_reload_keeps_the_place_and_stores_no_words(review, tmp_path):
    lines = (
        {"id": f"c{n}", "audio_filepath": "talk.wav", "offset": n / 2, "duration": 0.5}
        | {"text": "private" if n % 2 else "other"}
        for n in range(150)
    )
    make(tmp_path, {"talk.wav": 75, "clips.jsonl": "\n".join(map(json.dumps, lines))})
    review.open("clips.jsonl")
    page, address, clips = review.page, review.page.url, review.page.locator("#clips")
    review.find("private", "c1")
    review.press("PageDown")
    review.arrive("c101")
    review.press("v j j")
    expect(page.get_by_label("Name of")).to_be_visible()
    clips.evaluate("list => { list.scrollTop = 500 }")
    page.reload()
    review.arrive("c105")
    expect(page.locator("#filter")).to_have_value("private")
    expect(page.locator("#count")).to_contain_text("53 of 75")
    expect(clips).to_have_js_property("scrollTop", 500)
    expect(page.get_by_label("Name of")).to_be_visible()
    assert page.url == address
    assert page.evaluate("sessionStorage.length + localStorage.length + document.cookie") == "0"
    assert address.split("/")[-2] not in json.dumps(page.evaluate("history.state"))


def test_speakers_are_heard_named_merged_and_dropped(review, tmp_path, monkeypatch):
    make_up_prints(monkeypatch)
    show = Show(tmp_path)
    show.add("1", "aaaabbbcc")
    review.open("talks", speakers="auto")
    page, rows = review.page, review.page.locator("#speakers li")
    page.get_by_text("3 speakers").click()
    expect(rows.locator("small")).to_have_text(
        ["2.0 s in 4 clips", "1.5 s in 3 clips", "1.0 s in 2 clips"]
    )
    button = rows.nth(1).get_by_role("button").first
    button.evaluate("""button => { window.labels = new Set(); new MutationObserver(
        () => labels.add(button.textContent)).observe(button, { childList: true }) }""")
    with page.expect_response("**/sample?*") as sample:
        button.click()
    assert sample.value.json()["id"].endswith("b")
    page.wait_for_function("() => labels.has('Stop')")
    expect(button).to_have_text("Hear")  # The clip has played to its end.

    review.click("Clips", rows.first)
    expect(review.texts()).to_have_count(4)
    name = f"Amy {MARKUP}"
    page.get_by_label("Name of speaker-1").fill(name)
    review.save("Enter", "naming of speaker-1")
    expect(page.locator("#filter")).to_have_value(re.compile('speaker:"Amy'))
    expect(page.locator("#speaker")).to_have_value(name)
    review.click("Merge…", rows.last)
    review.click("Into this", rows.first)
    expect(page.get_by_role("dialog")).to_contain_text(f"“speaker-3” will go to “{name}”")
    review.click("Merge them")
    expect(rows.first).to_contain_text("3.0 s in 6 clips · was speaker-1, speaker-3")
    review.click("Drop", rows.first)
    expect(page.locator("#clips li.asked")).to_have_count(4)
    review.click("Undo")
    expect(page.locator("#clips li.asked")).to_have_count(0)
    review.click("Drop", rows.last)
    expect(rows.last).to_contain_text("Restore")
    assert show.prepare(corrections=tmp_path / "corrections.jsonl") == {name: "ac"}
    assert page.title() != "ran"


def test_another_voice_is_merged_after_a_question_and_kept_by_a_click(
    review, tmp_path, monkeypatch
):
    (talk := Interview(tmp_path, monkeypatch)).cut("ab")
    review.open(talk.clips.name, **talk.options)
    page, keep = review.page, "Keep it: only “me” speaks"
    review.find("c0", "c0")
    expect(page.get_by_role("button", name=keep)).to_be_hidden()
    review.press("m")
    expect(page.get_by_role("dialog")).to_contain_text("not the person in the --voice sample")
    review.click("Merge them")
    expect(page.locator("#verdict")).to_have_text("Rejected")
    review.click(keep)
    expect(page.locator("#verdict")).to_have_text("Edited")
