import json
import re
import shutil

import numpy as np
import pytest

from voxmill.audio.decode import decode
from voxmill.audio.sound import AudioFormat
from voxmill.audio.span import Span
from voxmill.cache.values import pack, unpack
from voxmill.corpus.clip import Clip, Fault
from voxmill.errors import UsageError
from voxmill.reshape.transcription import prevailing_language, transcribed
from voxmill.steps.base import Inputs
from voxmill.steps.whisper import TimeWhisper, Transcribe, whisper_language

TINY, RATE = "openai/whisper-tiny", 16000
CLIP = Clip(id="a", source="talk.wav")


def run(step, *clips):
    return step.compute_batch(
        [
            Inputs(None, language, {"audio": {"samples": samples.astype(np.float32)}})
            for samples, language in clips
        ]
    )


def codes(result, speech_seconds):
    return [fault.code for fault in transcribed(CLIP, result, speech_seconds).faults]


def result(text="Some words.", **changes):
    values = {"text": text, "language": "en", "language_probability": 0.99, "no_speech": 0.01}
    values |= {"log_probability": -0.3, "ended": True, "seconds": 5.0} | changes
    return {name: np.asarray(value) for name, value in values.items()}


@pytest.fixture(scope="module")
def step(models):
    from standins import downloaded

    downloaded(TINY, "model.safetensors")
    return Transcribe.of(TINY, "float32")


@pytest.fixture(scope="module")
def clips(shared):
    def heard(name):
        return AudioFormat(RATE).convert(decode(Span.of(shared / "data/speech" / name))).samples

    noise = np.random.default_rng(0).normal(size=5 * RATE)
    english = heard("lj/LJ001-0002.wav")
    return {
        "english": (english, "en"),
        "japanese": (heard("cv_ja/common_voice_ja_24511055.mp3"), ""),
        "word": (heard("lj/LJ001-0008.wav")[-int(1.1 * RATE) :], "en"),
        "noisy": (english + noise[: len(english)] * english.std() / 2, "en"),
        "silence": (0 * noise, "en"),
        "noise": (0.1 * noise, ""),
    }


@pytest.fixture(scope="module")
def results(step, clips):
    return dict(zip(clips, run(step, *clips.values()), strict=True))


def test_speech_gets_its_text_and_language(results):
    clip = transcribed(CLIP, unpack(pack(results["english"])), 1.8)
    assert (clip.texts, clip.faults) == (("in being comparatively modern.",), ())
    clip = transcribed(CLIP, results["japanese"], 4.5)
    assert (clip.language, clip.faults) == ("ja", ())
    assert "キャンプ" in clip.texts[0]


@pytest.mark.parametrize("name", ["word", "noisy"])
def test_short_or_noisy_speech_is_kept(results, name):
    assert codes(results[name], 0.8) in ([], ["asr-unsure"])


@pytest.mark.parametrize("name", ["silence", "noise"])
@pytest.mark.parametrize("speech_seconds", [0.3, 5])
def test_text_over_no_speech_is_rejected(results, name, speech_seconds):
    assert codes(results[name], speech_seconds) in (["asr-invented"], ["asr-loop"])


def test_a_clip_alone_gets_what_it_gets_in_a_batch(step, clips, results):
    [alone], together = run(step, clips["japanese"]), results["japanese"]
    assert alone["text"] == together["text"]
    for name in ("no_speech", "log_probability", "language_probability"):
        assert alone[name] == pytest.approx(together[name], abs=1e-4)


def heard_both_ways(step, *clips):
    import torch

    from voxmill.models.networks.whisper import Request

    network = step.model.network
    requests = [Request(samples.astype(np.float32), language) for samples, language in clips]
    with torch.inference_mode():
        return zip(network.merged(requests), network.whole(requests), strict=True)


def test_merging_the_padding_keeps_the_text_and_a_doubtful_clip_is_heard_whole(
    step, clips, results
):
    (merged, whole), (_, noise) = heard_both_ways(step, clips["english"], clips["noise"])
    assert merged["text"] == whole["text"]
    for name in ("no_speech", "log_probability", "language_probability"):
        assert merged[name] == pytest.approx(whole[name], abs=0.1)
        assert results["english"][name] == pytest.approx(merged[name], abs=1e-4)
        assert results["noise"][name] == pytest.approx(noise[name], abs=1e-4)


def test_a_bare_text_is_decoded_again_from_a_capital(step, shared, clips, results, monkeypatch):
    from voxmill.models.networks.whisper import Whisper

    plain, retried = Whisper._transcribe, []

    def as_the_large_models_often_do(self, requests, encoded, not_first=()):
        records = plain(self, requests, encoded, not_first)
        if not_first:
            retried.extend(str(record["text"]) for record in records)
        for record in () if not_first else records:
            record["text"] = re.sub("[.,]", "", str(record["text"]).lower())
        return records

    monkeypatch.setattr(Whisper, "_transcribe", as_the_large_models_often_do)
    file = shared / "data/voices/speakers/2033/2033-164914-0003.flac"
    longer = AudioFormat(RATE).convert(decode(Span.of(file))).samples, "en"
    _, short, long = run(step, clips["japanese"], clips["english"], longer)
    assert [text[:8] for text in sorted(retried)] == ["In being", "Rejoined"]
    assert short["text"] == "In being comparatively modern."
    assert str(long["text"]).endswith(", point him out to me.")
    unchanged = pytest.approx(results["english"]["log_probability"], abs=1e-4)
    assert short["log_probability"] == unchanged


def test_only_a_wide_encoder_runs_in_int8_and_it_keeps_the_text(step, clips, results, monkeypatch):
    import torch

    from voxmill.models.networks import int8, whisper

    def integer_layers(network):
        return sum(isinstance(each, int8.Int8Linear) for each in network._model.modules())

    assert integer_layers(step.model.network) == 0
    monkeypatch.setattr(whisper, "_INT8_WIDTH", 384)
    network = whisper.Whisper(step.weights, torch.float32)
    assert integer_layers(network) == (4 * 6 if int8.has_fast_int8() else 0)
    english, japanese = (whisper.Request(*clips[name]) for name in ("english", "japanese"))
    with torch.inference_mode():
        [alone], [together, _] = network([english]), network([english, japanese])
        [whole] = network.whole([english])
    assert alone["text"] == whole["text"] == results["english"]["text"]
    assert alone["log_probability"] == pytest.approx(together["log_probability"], abs=1e-4)


@pytest.mark.parametrize("length", [0.0, 6.0, 3600.0])
def test_whisper_is_timed_at_any_length_with_no_second_load(step, length):
    timing = TimeWhisper.of(step, length)
    assert timing.model is step.model
    assert timing.compute(Inputs(None, None, {}))["seconds"] > 0


@pytest.mark.parametrize(
    ("found", "language", "is_doubtful"),
    [
        (result(), "", False),
        (result(language_probability=0.5), "en", False),
        (result(language_probability=0.5), "", True),
        (result(log_probability=-0.9), "en", True),
        (result(no_speech=0.5), "en", True),
        (result(ended=False), "en", True),
        (result("I think that " * 6), "en", True),
    ],
)
def test_what_is_doubtful(models, found, language, is_doubtful):
    from voxmill.models.networks.whisper import Request, _is_doubtful

    assert _is_doubtful(found, Request(np.zeros(1), language)) == is_doubtful


def test_clips_that_whisper_cannot_take_are_refused_each_by_itself(step, clips, results):
    samples, _ = clips["english"]
    long, kept, foreign = run(step, (np.zeros(31 * RATE), "en"), (samples, "en"), (samples, "yue"))
    assert (long.code, foreign.code) == ("too-long", "unsupported-language")
    assert "--slice" in long.message
    assert kept["text"] == results["english"]["text"]


@pytest.fixture(scope="module")
def sharded(step, tmp_path_factory):
    """Random weights that never stop writing: for English alone, with large-v3's 128 mel bins."""
    import torch
    from transformers import WhisperConfig, WhisperForConditionalGeneration

    folder = tmp_path_factory.mktemp("whisper")
    sizes = {"d_model": 24, "encoder_ffn_dim": 32, "decoder_ffn_dim": 32, "encoder_layers": 1}
    torch.manual_seed(0)
    config = WhisperConfig(num_mel_bins=128, init_std=0.3, **sizes)
    model = WhisperForConditionalGeneration(config).eval()
    model.save_pretrained(folder, max_shard_size="1MB")
    steering = json.loads(step.weights.paths[2].read_bytes()) | {"is_multilingual": False}
    (folder / "generation_config.json").write_text(json.dumps(steering))
    vocabulary = {piece: token for token, piece in step.weights.pieces().items()}
    (folder / "vocab.json").write_text(json.dumps(vocabulary))
    return folder, model


def test_decoding_is_that_of_transformers_up_to_a_limit_for_each_clip(step, sharded, clips):
    import torch
    import transformers
    from tokenizers import Tokenizer

    folder, model = sharded
    samples, other = clips["english"][0], Transcribe.of(str(folder), "float32")
    short, _, foreign = run(other, (samples[:RATE], ""), (samples, "en"), (samples, "de"))
    assert (short["language"], short["ended"]) == ("en", False)
    assert foreign.code == "unsupported-language"

    mel = transformers.WhisperFeatureExtractor(128)(samples[:RATE], sampling_rate=RATE)
    steering = step.weights.generation()
    tokens = [steering.decoder_start_token_id, steering.no_timestamps_token_id]
    with torch.inference_mode():
        encoded = model.model.encoder(torch.tensor(np.array(mel.input_features)))
        for _ in range(32):
            output = model(encoder_outputs=encoded, decoder_input_ids=torch.tensor([tokens]))
            output.logits[0, -1, steering.suppress_tokens] = -torch.inf
            tokens.append(int(output.logits[0, -1, : steering.eos_token_id].argmax()))
    expected = Tokenizer.from_file(str(step.weights.paths[3])).decode(tokens[2:])
    assert len(set(tokens)) > 4
    assert str(short["text"]).split() == expected.split()


def test_merged_frames_stand_for_the_whole_window_at_any_length(sharded):
    import torch

    from voxmill.models.networks.whisper_encoder import Encoder

    encoder, noise = Encoder(sharded[1]), np.random.default_rng(0).normal(size=30 * RATE + 16)
    lengths = [0, 1, *range(RATE, RATE + 8 * 320, 320), 29 * RATE, int(29.5 * RATE), len(noise)]
    sounds = [noise[:length].astype(np.float32) for length in lengths]
    with torch.inference_mode():
        merged, whole = encoder.merged(sounds), encoder.whole(sounds[-2:])
    assert merged.bias.exp().sum(-1).flatten().tolist() == pytest.approx([1500] * len(sounds))
    assert merged.bias[2].isfinite().sum() < 300
    torch.testing.assert_close(merged.frames[-2:], whole.frames, atol=1e-3, rtol=0)


@pytest.mark.parametrize("pattern", ["generation_config.json", "vocab.json", "*-00002-*"])
def test_every_file_is_in_the_key_and_the_folder_is_not(sharded, tmp_path, pattern):
    copy = shutil.copytree(sharded[0], tmp_path / "copy")
    before = Transcribe.of(str(sharded[0]), "float32")
    assert Transcribe.of(str(copy), "float32") == before
    with next(copy.glob(pattern)).open("ab") as file:
        file.write(b" ")
    assert Transcribe.of(str(copy), "float32") != before


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("generation_config.json", "{}", "another kind.*Name a Whisper model"),
        ("config.json", '{"model_type": "bert"}', "model_type is 'bert'"),
        ("vocab.json", None, "has no tokenizer.json or vocab.json"),
    ],
)
def test_a_wrong_model_is_named(sharded, tmp_path, name, content, message):
    copy = shutil.copytree(sharded[0], tmp_path / "copy")
    (copy / name).unlink()
    if content:
        (copy / name).write_text(content)
    with pytest.raises(UsageError, match=message):
        Transcribe.of(str(copy), "float32")


def test_language_tags():
    tags = {"en-US": "en", "pt_BR": "pt", "zh-yue": "yue", "zh-HK": "yue", "zh-Hant": "zh"}
    tags |= {"all_ja": "ja", "JP": "ja", "nb": "no", "auto": "", "": "", "tlh": "tlh"}
    assert {tag: whisper_language(tag) for tag in tags} == tags


@pytest.mark.parametrize(
    ("found", "speech_seconds", "code"),
    [
        (result("I think that " * 4), 4, "asr-loop"),
        (result("It goes on and", ended=False), 4, "asr-loop"),
        (result("We came to the old house. " * 2), 1.3, "asr-loop"),
        (result("We came to the old house. " * 2), 3.5, None),
        (result("(upbeat music)"), 1, "asr-invented"),
        (result(""), 4, "empty-text"),
        (result("..."), 4, "empty-text"),
        (result("[Music] ♪"), 4, "asr-invented"),
        (result("♪ ♪"), 4, "asr-invented"),
        (result("Subtitles by the Amara.org community"), 3, "asr-invented"),
        (result("And that is the whole story of how we came here."), 0.2, "asr-invented"),
        (result("Thank you."), 5, "asr-invented"),
        (result("ご視聴ありがとうございました"), 0.3, "asr-invented"),
        (result("you", no_speech=0.95, seconds=1), 0.5, "asr-invented"),
        (result("Hello.", no_speech=0.8), 1, "asr-invented"),
        (result("Thank you.", no_speech=0.7, seconds=1), 0.6, None),
        (result("Thank you.", seconds=3), 0.6, None),
        (result("No, no, no, I did not (as you know)."), 2, None),
        (result("Going.", no_speech=0.8, log_probability=-1.1, seconds=0.5), 0.3, "asr-unsure"),
        (result("The block books, it will be said.", log_probability=-1.4), 4, "asr-unsure"),
    ],
)
def test_verdicts(found, speech_seconds, code):
    faults = transcribed(CLIP, unpack(pack(found)), speech_seconds).faults
    expected = [(code, code != "asr-unsure")] if code else []
    assert [(fault.code, fault.rejects) for fault in faults] == expected


def test_marks_of_sounds_beside_speech_are_left_out():
    clip = transcribed(CLIP, result("[Applause] Here we are ♪ again."), 2)
    assert clip.texts == ("Here we are again.",)
    assert [fault.code for fault in clip.faults] == ["asr-unsure"]


def test_a_clip_keeps_its_own_tag_and_faults():
    earlier = Fault("forced-cut", "", rejects=False)
    clip = Clip(id="a", source="talk.wav", language="en-GB", faults=(earlier,))
    clip = transcribed(clip, result(log_probability=-2), 1)
    assert clip.language == "en-GB"
    assert [fault.code for fault in clip.faults] == ["forced-cut", "asr-unsure"]


def test_only_a_sure_clip_keeps_another_language_than_its_recording():
    short = result(language="nn", seconds=1)
    unsure = result(language="pt", language_probability=0.6)
    results = [short, short, short, unsure, result(language="es", seconds=9), result()]
    assert prevailing_language(results) == ["es"] * 5 + ["en"]
    brief = [result(seconds=2, language_probability=chance) for chance in (0.95, 0.999)]
    assert prevailing_language([result(language="es"), *brief]) == ["es", "es", "en"]
    assert prevailing_language([]) == []
