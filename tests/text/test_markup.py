"""Markup in transcripts: what is removed, what is refused, and the prose that stays."""

import json

import pytest
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st

import voxmill
from speech import make, manifest
from voxmill.cli.main import app
from voxmill.errors import UsageError
from voxmill.text.markup.draft import Replacements
from voxmill.text.markup.rule import Rule
from voxmill.text.markup.transcripts import Transcripts

REMOVED, KEPT = ["markup-removed?"], ["markup-kept?"]


def codes(item):
    return [fault.code + "?" * (not fault.rejects) for fault in item.faults]


@pytest.fixture
def read(tmp_path):
    """Read texts as the transcripts of a folder named `voice`."""

    def read(*texts, **options):
        files = {f"{n:03}.txt": text for n, text in enumerate(texts)}
        files |= {f"{n:03}.wav": 0.01 for n in range(len(texts))}
        return list(voxmill.read(make(tmp_path / "voice", files), **options))

    return read


def listed(tmp_path, rows, name="all.jsonl"):
    make(tmp_path, {f"{n}.wav": 0.3 for n in range(len(rows))})
    lines = (json.dumps({"audio_filepath": f"{n}.wav"} | row) for n, row in enumerate(rows))
    return make(tmp_path, {name: "\n".join(lines)}) / name


CERTAIN = [
    ("これが｜運命《さだめ》だ。", "これがさだめだ。"),
    ("その硝子《ガラス》は割れた", "そのガラスは割れた"),
    ("一番｜獰悪《どうあく》な種族", "一番どうあくな種族"),
    ("｜本当《・・》に", "本当に"),
    ("<ruby>漢<rp>(</rp><rt>かん</rt><rp>)</rp>字<rt>じ</rt></ruby>を読む", "かんじを読む"),
    ("<ruby>汉<rt>hàn</rt></ruby>字", "汉字"),
    ('<ruby="さだめ">運命</ruby>だ', "さだめだ"),
    ("{rb}東京{/rb}{rt}とうきょう{/rt}へ", "とうきょうへ"),
    ("【東京｜とうきょう】へ", "とうきょうへ"),
    ("\\r[運命,さだめ]だ", "さだめだ"),
    ("{RUBY_B#みつき}三月{RUBY_E#}なのか", "みつきなのか"),
    ("{RUBY_B#令使}大君{RUBY_E#}不在。", "大君不在。"),
    ('<speak>The <sub alias="web">WWW</sub>.<break time="1s"/>Go.</speak>', "The web. Go."),
    ('<say-as interpret-as="date">May</say-as> <prosody rate="slow">now</prosody>', "May now"),
    ("(70%)/(칠십 퍼센트) 정도", "칠십 퍼센트 정도"),
    ("行こう。[r]\n早く！[l][p]", "行こう。早く！"),
    ("行こう。[l][p]\\n早く！[r]\\", "行こう。早く！"),
    ("Wait.[l][r]Go[p]", "Wait. Go"),
    ('[font size=30]ねえ[resetfont][wait time="200"]、君', "ねえ、君"),
    ("行こう。\\n早く", "行こう。早く"),
    ("One line\\nand another\\r\\nend", "One line and another end"),
    ("\\C[2]Potion\\C[0]\\I[64] found!\\.\\|\\^", "Potion found!"),
    ("{i}So{/i},{w=0.5} {color=#f00}red{/color}.{p}Next{nw}", "So, red. Next"),
    ("<color=#FFD780FF>元素</color>の<b>力</b><br>だ", "元素の力だ"),
    ("[b]Bold[/b] [color=red]move[/color]", "Bold move"),
    ('Tom &amp;amp; Jerry said \\"hi\\"', 'Tom & Jerry said "hi"'),
    ("それ［＃「それ」に傍点］だ", "それだ"),
    ("\x1b[32mIt is **so**.\x1b[0m", "It is so."),
    ("YES <COMMA> I DO <PERIOD>", "YES, I DO."),
    ("#{M#你}{F#你}好", "你好"),
    ("今天#1天气#2很好#4。", "今天天气很好。"),
    ("好#4！", "好！"),
    ("五百%四十%二$", "五百四十二"),
    ("[00:01.000 --> 00:03.500]  Hello there.", "Hello there."),
    ("<|0.00|>Hello.<|2.40|>", "Hello."),
    ("0 46797 She had your suit.", "She had your suit."),
    ("お兄ちゃん《おにいちゃん》だ", "おにいちゃんだ"),
    ('[ch text="先輩"]、待って', "先輩、待って"),
    ("<@tu.kw>源石</>", "源石"),
    ("[漢字,かんじ]", "かんじ"),
    ("今日は@nいい天気ですね@k", "今日はいい天気ですね"),
    ("Hi!$h#$b#It costs $5 now.$1", "Hi! It costs $5 now."),
    ("~r~Kill ~s~the guards.", "Kill the guards."),
    ("§cDanger§r", "Danger"),
    ("^1Red^7 team", "Red team"),
    ("#你好，<color=#00E1FFFF>旅行者</color>。", "你好，旅行者。"),
    ("One_x000D_\ntwo", "One two"),
    ("It\\u2019s", "It’s"),
    ("[0.00s -> 1.90s] text", "text"),
    ("0:00\nso we\n0:03\nbegin", "so we begin"),
]
GUESSED = [
    ("お兄ちゃん（おにいちゃん）", "おにいちゃん"),
    ("私はご飯（ごはん）", "私はごはん"),
    ("その取り引き（とりひき）", "そのとりひき"),
    ("3人（さんにん）と2人（にん）", "さんにんと2にん"),
    ("私が学校（がっこう）へ", "私ががっこうへ"),
    ("BYE <SPOKEN_NOISE> !SIL", "BYE"),
    ("これが運命（さだめ）だ", "これがさだめだ"),
    ("東京(とうきょう)へ", "とうきょうへ"),
    ("一生懸命（いっしょうけんめい）に", "いっしょうけんめいに"),
    ("昨日東京（とうきょう）へ", "昨日東京へ"),
    ("海へ行く（ゆく）", "海へゆく"),
    ('[ruby text="かん"]漢[ruby text=じ]字', "かんじ"),
    ("[ruby text=かん]漢字", "漢字"),
    ("杜麦{RUBY#[S]希望}尼", "杜麦尼"),
    ("银行（háng）到了", "银行到了"),
    ("そうだね（笑）", "そうだね"),
    ("（叹气）好吧。", "好吧。"),
    ("Well (laughs), yes [clears throat] no.", "Well, yes no."),
    ("*sighs heavily* Fine. <unk> {NOISE}", "Fine."),
    ("[background_noise] (angry) Go!", "Go!"),
]
PROSE = [
    "She bought it on [eBay] later. The [iPhone] sold well [e.g.] on [macOS].",
    "By §5 and §12a, x^2y is ~5 for Ke$ha, @nick or $abc$.",
    "We met at\n10:30\nsharp",
    "彼は「行こう」と言った",
    "彼は「行こう」",
    "そして「さよなら」",
    "「行こう」",
    "「はい」「いいえ」",
    "彼（それは嘘だ）",
    "彼（それはうそだ）は黙った。",
    "明日（たぶん）行きます。",
    "映画「君の名は。」",
    "黒澤明「羅生門」",
    "夏目漱石『こころ』",
    "第一章「はじまり」",
    "彼女は一言「ありがとう」",
    "笑って「またね」",
    "注意：足元にご注意ください。",
    "東京（日本の首都）は広い。",
    "他说：“我们走吧。”",
    "老師說「你們好」",
    "我读了《红楼梦》（第一卷）。",
    "价格涨了50%，约合20$",
    "百分之五十写作五十%的",
    "他是#1的选手，请看问题#3。",
    "原因如下：第一，天气不好。",
    "He came (as he always did) at 10:30: too late.",
    "Note: this is #1 of 4, and #4 is C# at 50% or $5.",
    "It was there [sic], and [he] knew [1].",
    '"[p]erhaps," she wrote, "[it] was."',
    "[It] was late, and [it] rained.",
    "The answer (sad to say) was no; she was (happy) enough.",
    "If a < b and c > d, then {1, 2} is a set; 2 * 3 * 4.",
    "Say {HH AH0 L OW1} or {AH0}.",
    "Save it in C:\\new\\table.txt & go, AT&T.",
    "50%d'entre eux, 100%sure, 5 % des gens",
    "Mail <amy@example.com> or see https://example.com/a%d0%b0.",
    "Paris: a city of light.",
    "1914 1918 war",
    "1 2 3 go\n4 5 6 stop and then\nwe went\nhome",
    "我最喜欢的是\niPhone",
    "现任总裁是\nStuart Harrison。",
    "第一章。\n吾輩は猫である。",
]


@pytest.mark.parametrize(("written", "said"), CERTAIN + GUESSED)
def test_markup_is_not_pronounced(read, written, said):
    [clip] = read(written)
    assert clip.texts == (said,)
    assert set(codes(clip)) == set(REMOVED if (written, said) in GUESSED else [])


@pytest.mark.parametrize("text", PROSE)
def test_prose_stays(read, text):
    [clip] = read(text, language="en")
    assert (clip.texts, clip.speaker, clip.faults) == ((" ".join(text.split()),), "voice", ())


def test_a_corpus_of_prose_has_no_labels(read):
    assert [clip.texts[0] for clip in read(*PROSE)] == [" ".join(text.split()) for text in PROSE]


def test_a_novel_and_real_transcripts_stay(shared):
    novel = (shared / "data/text/pride-and-prejudice.txt").read_text("utf-8")
    lj = (shared / "data/ljspeech/metadata.csv").read_text("utf-8").replace("|", "\n")
    labs = [path.read_text("utf-8") for path in (shared / "data/speech").glob("*/*.lab")]
    for texts in (novel.split("\n"), novel.split("\n\n"), [novel], lj.split("\n"), labs):
        cleaner = Transcripts(Replacements([]), "remove", texts[:100])
        drafts = (cleaner.clean(text, "en") for text in texts)
        assert [(draft.changes, draft.faults) for draft in drafts] == [({}, [])] * len(texts)


@pytest.mark.parametrize(
    "found",
    [
        *("{NICKNAME}", "{M#哥哥} {F#姐姐}", "{PLAYERAVATAR#SEXPRO[INFO_MALE|INFO_FEMALE]}"),
        *("%name%", "$name", "[USERNAME]", "<username>", "<PLAYER>", "{@nickname}"),
        *("{Male=哥哥;Female=姐姐}", "<Alias=Player>", "[ __ ]"),
        *("{0}", "{name}", "{playerName}", "${who}", "%s", "%1$s", "%(who)s", "%PLAYER%"),
        *("\\N[1]", "\\v[12]", "[player_name]", "[mc]", '[emb exp="f.name"]'),
    ],
)
def test_a_placeholder_rejects_its_clip(read, found):
    [clip] = read(f"你好，{found}！")
    assert codes(clip) == ["placeholder"]
    assert repr(found) in clip.faults[0].message


@pytest.mark.parametrize(
    "text",
    [
        "本気（マジ）だ",
        "Go <shake>now",
        "JOHN: Hello.",
        "【アリス】行こう",
        "村上春樹「ノルウェイの森」",
        "夏目漱石「こころ」",
        "宮崎駿「となりのトトロ」",
        "漫画《ワンピース》很好看。",
        "where [x = 5] holds",
        "Itâ€™s",
        "彼の命（いのち）",
        "毎日買い物（かいもの）",
    ],
)
def test_what_may_be_markup_is_kept_and_named(read, text):
    [clip] = read(text)
    assert (clip.texts, codes(clip)) == ((text,), KEPT)


@pytest.mark.parametrize("text", ["（笑）", "[laughter]...", "[l][r]", "#N/A", "#NAME?"])
def test_nothing_but_markup_is_an_empty_text(read, text):
    assert codes(read(text)[0]) == ["empty-text"]


@pytest.mark.parametrize(
    ("directions", "said"),
    [(None, "Hi そう"), ("markers", "(laughing) Hi そう"), ("keep", "(laughing) Hi そう（笑）")],
)
def test_directions_stay_when_asked(read, directions, said):
    assert read("(laughing) Hi そう（笑）[r]", directions=directions)[0].texts == (said,)


@pytest.mark.parametrize(
    ("written", "speaker", "said"),
    [
        ("アリス「行こう」", "アリス", "行こう"),
        ("さくら\\n「待って。[r]\n行くよ」[p]", "さくら", "待って。行くよ"),
        ("謎の男：「彼は「否」と言った」", "謎の男", "彼は「否」と言った"),
        ("【花子】「了解」", "花子", "了解"),
        ("派蒙「走吧」", "派蒙", "走吧"),
        ("\\n<Harold>Let's go.", "Harold", "Let's go."),
        ("[SPEAKER_01]: so it is", "SPEAKER_01", "so it is"),
        ("Speaker 2: Yes.", "Speaker 2", "Yes."),
    ],
)
def test_a_name_becomes_the_speaker(read, written, speaker, said):
    [clip] = read(written)
    assert (clip.speaker, clip.texts, clip.faults) == (speaker, (said,), ())


def test_a_source_that_labels_its_lines_has_its_labels_read(read):
    clips = read("Amy: so it is", "派蒙：你好", "Note: the end", "Amy: Yes.\nBob: No.")
    assert [(clip.speaker, *clip.texts, codes(clip)) for clip in clips] == [
        ("Amy", "so it is", []),
        ("派蒙", "你好", []),
        ("voice", "Note: the end", []),
        ("voice", "Yes. No.", REMOVED),
    ]


def test_a_list_of_works_keeps_its_authors(read):
    texts = ["村上春樹「ノルウェイの森」", "夏目漱石「こころ」", "宮崎駿「となりのトトロ」"]
    assert [(*clip.texts, codes(clip)) for clip in read(*texts)] == [(text, KEPT) for text in texts]


def test_a_warning_names_the_whole_label(read):
    assert "'【アリス】'" in read("【アリス】こんにちは")[0].faults[0].message


def test_a_glossary_has_no_speakers(read):
    texts = [f"{word}: A fruit." for word in ("Fig", "Lime", "Pear", "Plum", "Kiwi", "Sloe")]
    assert [clip.texts[0] for clip in read(*texts)] == texts


def test_a_stated_speaker_and_the_users_beat_a_name(tmp_path):
    rows = [{"text": "アリス「行こう」", "speaker": tmp_path.name}]
    rows += [{"text": "アリス「行こう」"}, {"text": "ボブ「いいよ」"}]
    source = listed(tmp_path, rows)
    assert [clip.speaker for clip in voxmill.read(source)] == [tmp_path.name, "アリス", "ボブ"]
    report = voxmill.prepare("manifest", source, out=tmp_path / "out", speaker="amy", quality=False)
    speakers = [entry["speaker"] for entry in manifest(tmp_path / "out").values()]
    assert speakers == [tmp_path.name, "amy", "amy"]
    [warning] = report.warnings
    assert "アリス, ボブ" in warning.message


@pytest.mark.parametrize(
    ("row", "said", "language", "faults"),
    [
        ({"text": "[EN]Hello.[EN]"}, "Hello.", "en", []),
        ({"text": "[JP]やあ[JP]"}, "やあ", "ja", []),
        ({"text": "<|zh|><|NEUTRAL|>你好"}, "你好", "zh", []),
        ({"text": "[en]Hi", "language": "en-GB"}, "Hi", "en-gb", []),
        ({"text": "[EN]Hi[EN]", "language": "ja"}, "Hi", "ja", ["mixed-languages?"]),
        ({"text": "[ZH]你好[ZH][EN]Tom[EN]"}, "你好Tom", "de", ["mixed-languages?"]),
    ],
)
def test_language_tags(tmp_path, row, said, language, faults):
    [clip] = voxmill.read(listed(tmp_path, [row]), language="de")
    assert (clip.texts, clip.language, codes(clip)) == ((said,), language, faults)


@pytest.mark.parametrize(
    ("language", "said", "faults"),
    [
        ("en", "It is late.", REMOVED),
        ("zh", "天晚了。", REMOVED),
        (None, "It is late. 天晚了。", KEPT),
    ],
)
def test_a_translation_line(read, language, said, faults):
    [clip] = read("It is late.\r\n天晚了。\r\n", language=language)
    assert (clip.texts, codes(clip)) == ((said,), faults)


def test_a_sentence_that_runs_into_another_script_keeps_its_words(read):
    [clip] = read("今天我们学习\nmachine learning", language="zh")
    assert (clip.texts, codes(clip)) == (("今天我们学习 machine learning",), KEPT)


@pytest.mark.parametrize(
    "content",
    [
        "0.00 0.50 sil\n0.50 2.50 p\n",
        "      0  3050000 pau\r\n3050000 4100000 k\r\n\r\n",
        "0 3050000 xx^xx-sil+k=o/A:xx+xx+xx/B:xx\n",
        "xx^xx-sil+k=o/A:xx+xx+xx/B:xx\nxx^sil-k+o=N/A:-4+1+5/B:xx\n",
        "0,000000\t1,250000\tHello there\n\\\t100.0\t900.0\n1,250000\t2,000000\tyou\n",
        "0.000000\t1.250000\tHello there\n",
        "separator ;\nnfields 1\n#\n0.120 125 pau\n0.250 125 hh\n",
        '#!MLF!#\n"*/a.lab"\n0 100000 sil -3.5\n100000 300000 a -9.1\n.\n',
        "a 1 0.00 0.30 hello\na 1 0.30 0.20 you\n",
        "0.00 0.50 sil 0.50 2.50 p 2.50 5.10 r",
    ],
)
def test_timed_labels_are_no_transcript(read, content):
    [clip] = read(content)
    assert (clip.texts, codes(clip)) == ((), ["bad-text"])
    assert "phone times" in clip.faults[0].message


def test_replacements_come_first_and_in_order(read):
    pairs = [("{NICKNAME}", "旅行者"), (r"\{M#(.*?)\}\{F#.*?\}", r"\1"), ("哥哥", "哥[r]")]
    [clip] = read("#{NICKNAME}的{M#哥哥}{F#姐姐}", replace=pairs)
    assert (clip.texts, clip.faults) == (("旅行者的哥",), ())
    assert read("plain words", replace=[("^plain", "other")])[0].texts == ("other words",)


@pytest.mark.parametrize(
    ("pair", "advice"),
    [
        (("(a", ""), r"write \(a"),
        (("a", r"\1"), "first group"),
        (("a", r"\g<b>"), "first group"),
        (("[name]", "Amy"), r"write \[name\]"),
        (("", "a"), "empty"),
        (("a",), "replace"),
    ],
)
def test_a_bad_replacement_is_a_usage_error(read, pair, advice):
    with pytest.raises(UsageError) as error:
        read("Words.", replace=[pair])
    assert advice in str(error.value)


def test_markup_stays_when_asked(read):
    [clip] = read("#ボブ「{NICKNAME}[r]um」", keep_markup=True, replace=[("um", "")])
    assert (clip.texts, clip.speaker, clip.faults) == (("#ボブ「{NICKNAME}[r]」",), "voice", ())


def test_new_words_discard_the_sources_pronunciation(tmp_path):
    rows = [{"text": text, "pronunciation": "ni3 hao3"} for text in ("你#1好#4", "您好")]
    clips = voxmill.read(listed(tmp_path, rows), replace=[("您", "他")])
    assert [clip.pronunciation for clip in clips] == ["ni3 hao3", ""]


def test_replacements_from_flags_and_from_a_recipe(tmp_path):
    source = listed(tmp_path, [{"text": "Hi {NICKNAME}, um"}])
    recipe = "replace = [['{NICKNAME}', 'Amy'], [', um', '']]"
    make(tmp_path, {"r.toml": recipe})
    flags = ["--replace", "{NICKNAME}", "Amy", "--replace", ", um", ""]
    for out, options in {"a": flags, "b": ["--recipe", str(tmp_path / "r.toml")]}.items():
        call = ["prepare", "manifest", str(source), "--out", str(tmp_path / out), *options]
        assert CliRunner().invoke(app, call).exit_code == 0
        assert manifest(tmp_path / out)["0"]["text"] == "Hi Amy"


def test_changes_are_counted_and_the_manifest_is_read_back_unchanged(tmp_path):
    texts = (
        [written for written, _ in CERTAIN + GUESSED] + PROSE + ["[EN]Mr X[EN]", "ボブ「いいよ」"]
    )
    source = listed(tmp_path, [{"text": text} for text in texts])
    first = voxmill.prepare(
        "manifest", source, out=tmp_path / "a", replace=[("Mr X", "Bob")], quality=False
    )
    changes = first.reading.changes
    assert [changes[kind].count for kind in ("pause mark", "--replace Mr X")] == [3, 1]
    assert (changes["reading"].before, changes["reading"].after) == CERTAIN[0]
    assert changes["reading"].source == f"{source}:1"
    second = voxmill.prepare("manifest", tmp_path / "a", out=tmp_path / "b", quality=False)
    assert manifest(tmp_path / "b") == manifest(tmp_path / "a")
    assert (second.kept, second.reading.changes) == (len(texts), {})


PIECES = st.sampled_from(
    [
        *"[]{}<>()（）「」《》｜\\#$%&;: \n\t*rn14",
        *("[r]", "\\n", "&amp;", "amp", "<b>", "[EN]", "笑", "laughs", "運命", "さだめ", "アリス"),
        *("Hello", "Speaker 1", "0.50 ", "0 46797 ", "。"),
    ]
)


@settings(max_examples=400)
@given(st.lists(PIECES, max_size=12).map("".join))
def test_cleaning_again_changes_nothing(text):
    cleaner = Transcripts(Replacements([]), "remove", [])
    once = " ".join(cleaner.clean(text, "en").text.split())
    assert cleaner.clean(once, "en").text == once


def test_plain_text_meets_no_rule(read, monkeypatch):
    monkeypatch.setattr(Rule, "apply", None)
    texts = ["It's plain, isn't it?\n", "今日は晴れ。", "Привет — мир!"]
    assert [clip.texts[0] for clip in read(*texts)] == [text.strip() for text in texts]
