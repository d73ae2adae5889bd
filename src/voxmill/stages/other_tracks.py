"""Points to a file's other sound tracks, where the one that was read is silent or has no speech."""

from msgspec.structs import replace

from voxmill.cache.digests import tracks_of
from voxmill.cache.store import Store
from voxmill.corpus.clip import Clip, Fault

_UNHEARD = ("silent-audio", "no-speech")


def with_other_tracks(clip: Clip, cache: Store) -> Clip:
    """Add advice to such faults, once, if the clip's file has several tracks."""
    if not (clip.faults and clip.audio and any(fault.code in _UNHEARD for fault in clip.faults)):
        return clip
    try:
        tracks = tracks_of(clip.audio, cache)
    except OSError:  # The clip is rejected either way.
        return clip
    # The filter fills a late start with silence, so that the file's subtitles still fit.
    advice = (
        f" The file has {tracks.total} sound tracks, and track {tracks.chosen} (counting from 0) "
        "was read. If the voice is on another, extract that, as in: ffmpeg -i FILE -map "
        f"0:a:{int(not tracks.chosen)} -af aresample=first_pts=0 voice.flac"
    )

    def advised(fault: Fault) -> Fault:
        needs_it = fault.code in _UNHEARD and advice not in fault.message
        return replace(fault, message=fault.message + advice) if needs_it else fault

    return replace(clip, faults=tuple(map(advised, clip.faults))) if tracks.total > 1 else clip
