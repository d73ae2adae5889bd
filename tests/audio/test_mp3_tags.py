"""MP3s with blocks that are no audio, beside MP3s whose audio is damaged."""

import struct

import numpy as np
import pytest
import soundfile

import voxmill
from speech import encode, tone
from voxmill.audio.decode import decode, decode_blocks
from voxmill.audio.span import Span
from voxmill.cache import values
from voxmill.errors import ClipError

RATE, FRAME = 48000, 192  # The bytes of a frame, at 64 kbit/s.
PICTURE = np.random.default_rng(0).bytes(60_000)
ID3V1 = b"TAG" + b"Title".ljust(125, b"\0")
LYRICS = b"LYRICSBEGININD0000200ETT00005Title000034LYRICS200"


def id3v2(body):
    return b"ID3\3\0\0" + bytes(len(body) >> shift & 127 for shift in (21, 14, 7, 0)) + body


def ape(body):
    fields = b"APETAGEX" + struct.pack("<3I", 2000, len(body) + 32, 1)
    return fields + b"\0\0\0\xa0" + bytes(8) + body + fields + b"\0\0\0\x80" + bytes(8)


BLOCKS = {
    "tag": id3v2(bytes(40)),
    "cover": id3v2(PICTURE),
    "old tag and cover": ID3V1 + id3v2(PICTURE),
    "lyrics": LYRICS + ID3V1,
    "ape": ape(PICTURE),
    "padding and tag": bytes(2000) + id3v2(bytes(40)) + bytes(100),
}
TRAILERS = {**BLOCKS, "padding": bytes(2000), "ones": b"\xff" * 3000, "unknown": PICTURE[:9000]}


@pytest.fixture(scope="module", params=["1", "0"], ids=["xing", "bare"])
def parts(request, tmp_path_factory):
    path = tmp_path_factory.mktemp("mp3") / "a.mp3"
    options = {"write_xing": request.param, "id3v2_version": "0", "bit_rate": 64_000}
    signals = (tone(4, hz, RATE) * np.linspace(0.2, 1, 4 * RATE, dtype="f4") for hz in (440, 700))
    return [encode(path, signal, "libmp3lame", **options).read_bytes() for signal in signals]


@pytest.fixture
def saved(tmp_path):
    def save(*contents):
        (path := tmp_path / f"{len(list(tmp_path.iterdir()))}.mp3").write_bytes(b"".join(contents))
        return path

    return save


def samples(path, **span):
    return decode(Span.of(path, **span)).samples


@pytest.mark.parametrize("trailer", TRAILERS)
def test_a_trailer_changes_no_sample(parts, saved, trailer):
    found = samples(saved(parts[0], TRAILERS[trailer]))
    np.testing.assert_array_equal(found, samples(saved(parts[0])))


@pytest.mark.parametrize("block", BLOCKS)
def test_joined_files_lose_nothing_and_keep_their_times(parts, saved, block):
    first, second = (samples(saved(part)) for part in parts)
    whole = samples(saved(parts[0], BLOCKS[block], parts[1], bytes(2000)))
    # Each part has 168 frames. With a header, the first one's delay is dropped, and no other's.
    delay = 1105 * (b"Info" in parts[0][:50])
    assert len(whole) == 2 * 168 * 1152 - delay
    np.testing.assert_array_equal(whole[: len(first)], first)
    np.testing.assert_allclose(whole[168 * 1152 :][: len(second)], second, atol=1e-6)


def test_spans_and_blocks_of_joined_files_are_those_of_the_whole(parts, saved):
    whole = samples(path := saved(parts[0], BLOCKS["cover"], parts[1], LYRICS))
    for start in (6, 0.5, 3.5):
        part = samples(path, start=start, duration=2)
        np.testing.assert_array_equal(part, whole[round(start * RATE) :][: 2 * RATE])
    for content in (None, path.read_bytes()):
        blocks = [block.samples for block in decode_blocks(Span.of(path), 1, content)]
        np.testing.assert_array_equal(np.concatenate(blocks), whole)


@pytest.mark.parametrize("block", [b"", BLOCKS["tag"]], ids=["untagged", "tagged"])
def test_a_part_at_another_rate_in_stereo_keeps_its_pitch_and_level(parts, saved, tmp_path, block):
    soundfile.write(other := tmp_path / "b.mp3", np.tile(tone(2, 1000, 44100), (2, 1)).T, 44100)
    whole = samples(saved(parts[0], block, other.read_bytes()))
    # Without a tag before it, FFmpeg decodes the second header as one more frame, of silence.
    added = 1152 * (78 * RATE / 44100 + (not block)) - 1105 * (b"Info" in parts[0][:50])
    assert whole.shape == (pytest.approx(168 * 1152 + added, abs=1), 1)
    second = whole[round(4.5 * RATE) :][:RATE, 0]
    assert np.abs(np.fft.rfft(second)).argmax() == 1000
    assert second.max() == pytest.approx(0.3, abs=0.02)


@pytest.mark.parametrize("filler", [bytes(3000), PICTURE[:3000]], ids=["zeros", "noise"])
@pytest.mark.parametrize("place", [9000, -5000, 168 * FRAME + 400])
def test_damage_is_refused_whatever_tags_there_are(parts, saved, filler, place):
    content = bytearray(parts[0] + BLOCKS["tag"] + parts[1])
    content[place : place + len(filler)] = filler
    with pytest.raises(ClipError, match="breaks off"):
        samples(saved(content, LYRICS))


def test_a_download_whose_end_is_still_zeros_is_refused(parts, saved):
    with pytest.raises(ClipError, match=r"breaks off at 1\.[12]"):
        samples(saved(parts[0][: 50 * FRAME].ljust(len(parts[0]), b"\0")))


@pytest.mark.parametrize("parts", ["1"], indirect=True)
def test_the_header_shows_what_is_missing_and_what_is_not(parts, saved):
    first, second = parts
    assert len(samples(saved(first, bytes(300_000)))) == 4 * RATE
    for contents in (
        [first[: 50 * FRAME], bytes(20 * FRAME), first[70 * FRAME :]],
        [first[: -10 * FRAME], bytes(10 * FRAME)],
        [first, BLOCKS["tag"], second[: 100 * FRAME]],
    ):
        with pytest.raises(ClipError, match="breaks off"):
            samples(saved(*contents))


@pytest.mark.parametrize("parts", ["1"], indirect=True)
def test_an_earlier_decoders_refusal_is_tried_again_once(parts, saved, tmp_path, monkeypatch):
    path = saved(parts[0], bytes(2000))

    def check():
        return voxmill.check("manifest", path, cache=tmp_path / "cache", quality=False)

    with monkeypatch.context() as patch:
        released = b"\x93\x01\xa9bad-audio\xa8Damaged."
        patch.setattr(values, "pack", lambda _: released)
        check()
    with monkeypatch.context() as patch:
        patch.setattr(values, "DECODER_REVISION", 0)
        assert [entry.code for entry in check().rejected] == ["bad-audio"]
    assert not check().rejected
    assert check().steps["audio"] == {"computed": 0, "cached": 1}
