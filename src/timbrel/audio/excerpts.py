"""Decode only a few excerpts of a long track, spread over its sound."""

from __future__ import annotations

from array import array
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import NamedTuple

import av
import numpy as np
from av.audio.stream import AudioStream

from timbrel.arrays import Floats, Samples
from timbrel.audio.container import open_audio
from timbrel.audio.decode import Decoder
from timbrel.audio.edges import EDGE_SECONDS, Opening, onset
from timbrel.writing import StrPath

# These recover within a moment of being started anywhere.
_CODECS = ("aac", "ac3", "alac", "ape", "eac3", "flac", "mp2", "mp3", "opus", "pcm_", "tta", "vorbis", "wavpack")
_PRE_ROLL_SECONDS = 0.25
_MAX_SHORTFALL_SECONDS = 0.5
_MAX_PADDING_SECONDS = 120.0


class Excerpts(NamedTuple):
    """The length of the whole track and of its sound, and each excerpt's start and samples."""

    seconds: float
    sound_seconds: float
    starts: list[float]
    samples: list[Samples]


def read_excerpts(
    path: StrPath, *, sample_rate: int, count: int, seconds: float, opening: Opening, on_progress: Callable[[], None]
) -> Excerpts | None:
    """Decode ``count`` excerpts of ``seconds`` each, from the middles of equal parts of the track's sound.

    Packets are counted without being decoded, so the length is true whatever the header says. Positions count from the
    first sound to the last, so silent padding does not move them. ``opening`` is filled on the way.

    Returns
    -------
    Excerpts or None
        None where the track must be decoded whole: it is short, its codec cannot start midway, its stream is chained
        or broken, or minutes of silence pad it.
    """
    decoder = Decoder(path, sample_rate=sample_rate)
    with open_audio(path) as (container, stream):
        if not stream.codec_context.name.startswith(_CODECS) or not stream.time_base:
            return None
        survey = _survey(decoder.demux(container, stream), float(stream.time_base), on_progress)
        if survey is None or decoder.n_damaged or survey[0][-1] <= (count + 1) * seconds:
            return None
        times, tail = survey
        end = _last_sound(lambda n: _joined(decoder.decode_packets(stream, tail[-n:])), times, len(tail), sample_rate)
    for block in decoder:
        opening.take(block)
        if opening.start is not None or opening.n_passed > _MAX_PADDING_SECONDS * sample_rate:
            break
    if opening.start is None or end is None or end - (start := opening.start / sample_rate) <= (count + 1) * seconds:
        return None

    starts = start + (np.arange(count) + 0.5) * (end - start) / count - seconds / 2
    firsts = np.maximum(np.searchsorted(times, starts - _PRE_ROLL_SECONDS, side="right") - 2, 0).tolist()
    stops = np.searchsorted(times, starts + seconds + _PRE_ROLL_SECONDS).tolist()
    samples, position = [], 0
    with open_audio(path) as (container, stream):
        packets = _pulsing(decoder.demux(container, stream), on_progress)
        for at, first, stop in zip(starts, firsts, stops, strict=True):
            first = max(first, position)
            found = _joined(decoder.decode_packets(stream, islice(packets, first - position, stop - position)))
            if (
                abs(len(found) / sample_rate - (times[min(stop, len(times) - 1)] - times[first]))
                > _MAX_SHORTFALL_SECONDS
            ):
                return None  # The packets' durations are wrong, as after a change of rate in raw AAC.
            # Counted from the end, because a decoder that starts midway may give nothing for its first packets.
            offset = max(0, len(found) - round((times[min(stop, len(times) - 1)] - at) * sample_rate))
            samples.append(found[offset : offset + round(seconds * sample_rate)])
            position = stop
    return Excerpts(float(times[-1]), end - start, starts.tolist(), samples)


def _survey(
    packets: Iterator[av.Packet[AudioStream]], tick: float, on_progress: Callable[[], None]
) -> tuple[Floats, list[av.Packet[AudioStream]]] | None:
    """Give the time at which each packet starts, and last the end; and the packets of the last minutes."""
    times, end = array("d"), 0.0
    tail: deque[av.Packet[AudioStream]] = deque()
    for packet in _pulsing(packets, on_progress):
        if not packet.size:
            continue
        if not packet.duration or (times and packet.has_sidedata("new_extradata")):
            return None
        # Matroska cuts durations down to whole milliseconds, so there only timestamps add up.
        start = max(end, packet.pts * tick) if tick >= 0.001 and packet.pts is not None else end
        if start - end > _MAX_SHORTFALL_SECONDS:
            return None
        times.append(start)
        tail.append(packet)
        end = start + packet.duration * tick
        if end - times[-len(tail)] > _MAX_PADDING_SECONDS:
            tail.popleft()
    return np.append(times, end), list(tail)


def _last_sound(decode_last: Callable[[int], Samples], times: Floats, n_kept: int, sample_rate: int) -> float | None:
    for reach in (3 * EDGE_SECONDS, 10 * EDGE_SECONDS, _MAX_PADDING_SECONDS):
        samples = decode_last(min(n_kept, len(times) - int(np.searchsorted(times, times[-1] - reach))))[::-1]
        edge = onset(samples, sample_rate)
        if edge is not None and len(samples) > edge + EDGE_SECONDS * sample_rate:
            return float(times[-1]) - edge / sample_rate
    return None


def _joined(blocks: Iterable[Samples]) -> Samples:
    return np.concatenate([np.empty(0, np.float32), *blocks])


def _pulsing(
    packets: Iterator[av.Packet[AudioStream]], on_progress: Callable[[], None]
) -> Iterator[av.Packet[AudioStream]]:
    while batch := list(islice(packets, 256)):
        on_progress()
        yield from batch
