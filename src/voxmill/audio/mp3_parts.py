"""Decodes an MP3 past the blocks that are no audio, but not past damage.

FFmpeg takes such a block for a bad frame, and loses the frame behind it too. So where it fails,
the bytes are looked at, and any audio behind tags and padding is opened afresh, as another part.
"""

import io
from collections import deque
from collections.abc import Generator, Iterator
from typing import BinaryIO

import av
from av.container import InputContainer

from voxmill.audio import mp3
from voxmill.audio.container import UndecodableError, open_container
from voxmill.audio.window import Window

_HELD_FRAMES = 4  # The encoder's padding lies within so many.
_LONGEST_FRAME = 2881
_SLACK = 3 * 1152  # Samples by which encoders and FFmpeg count differently.
# The most bytes that are neither audio nor a tag. More could be a download that never finished,
# unless the header shows that all the audio is there.
_MOST_LOOSE, _MOST_LOOSE_IF_WHOLE = 2**14, 2**24


def mp3_frames(container: InputContainer, file: BinaryIO) -> Iterator[av.AudioFrame]:
    """Yield the frames of every part. `container` has been opened on `file`."""
    place = file.tell()
    size, header = file.seek(0, io.SEEK_END), mp3.header_at(file, mp3.skip_tags(file, 0, 0)[0])
    file.seek(place)
    start = yield from _part(container, file, 0, header)
    while start < size:
        header = mp3.header_at(file, start)
        start += header.size if header else 0  # So its delay stays in, as when it is played.
        with _from(file, start, size) as rest, open_container(rest, "mp3") as part:
            start = yield from _part(part, file, start, header)


def _part(
    container: InputContainer, file: BinaryIO, start: int, header: mp3.Header | None
) -> Generator[av.AudioFrame, None, int]:
    """Yield the frames from byte `start`, and return the byte at which the next part starts."""
    held, count, last, has_failed = deque[av.AudioFrame](), 0, None, False
    declared = header.samples if header else 0
    for packet in container.demux(container.streams.audio[0]):
        if packet.size > _LONGEST_FRAME and count < declared - _SLACK:
            has_failed = True  # FFmpeg would close up zeros that replace whole frames.
            break
        try:
            frames = packet.decode()
        except av.InvalidDataError:
            has_failed = True
            break
        for frame in frames:
            held.append(frame)
            count, last = count + frame.samples, packet
            if len(held) > _HELD_FRAMES:
                yield held.popleft()
    following: int | None = (size := file.seek(0, io.SEEK_END))
    if (has_failed or start) and count < max(declared - _SLACK, 1):
        following = None
    elif has_failed:
        end = start + last.pos + last.size if last and last.pos is not None else start
        is_whole = bool(declared) and count <= declared + _SLACK
        following = _next_part(file, end, _MOST_LOOSE_IF_WHOLE if is_whole else _MOST_LOOSE)
        # FFmpeg leaves the padding in if the file is much longer than its header says.
        if following == size and is_whole and not start:
            _drop_last(held, count - declared)
    yield from held
    if following is None:
        seconds = count / held[0].sample_rate if held else 0
        where = " into a part that was joined on" if start else ""
        raise UndecodableError(f"it breaks off at {seconds:.2f} s{where}")
    return following


def _next_part(file: BinaryIO, end: int, most_loose: int) -> int | None:
    """Return where audio goes on after byte `end`: the file's end if nowhere, None for damage."""
    position, zeros = mp3.skip_tags(file, end, most_loose)
    if mp3.has_frames_at(file, position):
        return position if position > end + zeros else None  # Only a tag shows a join.
    rest = mp3.read_at(file, position, most_loose + 1)
    is_trailer = zeros + len(rest) <= most_loose and not mp3.holds_frames(rest)
    return position + len(rest) if is_trailer else None


def _drop_last(frames: deque[av.AudioFrame], count: int) -> None:
    while count > 0 and frames:
        frame = frames.pop()
        if (count := count - frame.samples) < 0:
            queue, frame.pts = av.AudioFifo(), None
            queue.write(frame)
            frames.extend(filter(None, [queue.read(-count)]))


def _from(file: BinaryIO, start: int, size: int) -> BinaryIO:
    window = Window("", size - start, lambda at, count: mp3.read_at(file, start + at, count))
    return io.BufferedReader(window)
