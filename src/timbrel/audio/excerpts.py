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
from timbrel.audio.decode import SILENT_SWING, Decoder
from timbrel.writing import StrPath

# These recover within a moment of being started anywhere.
_CODECS = ("aac", "ac3", "alac", "ape", "eac3", "flac", "mp2", "mp3", "opus", "pcm_", "tta", "vorbis", "wavpack")
_PRE_ROLL_SECONDS = 0.25
_MAX_PADDING_SECONDS = 120.0
_EDGE_SECONDS = 3.0
_EDGE_SHARE = 0.03


class Excerpts(NamedTuple):
    """The length of the whole track, and each excerpt's start and samples."""

    seconds: float
    starts: list[float]
    samples: list[Samples]


def read_excerpts(
    path: StrPath, *, sample_rate: int, count: int, seconds: float, on_progress: Callable[[], None]
) -> Excerpts | None:
    """Decode ``count`` excerpts of ``seconds`` each, from the middles of equal parts of the track's sound.

    Packets are counted without being decoded, so the length is true whatever the header says. Positions count from the
    first sound to the last, so silent padding does not move them.

    Returns
    -------
    Excerpts or None
        None where the track must be decoded whole: it is short, its codec cannot start midway, its stream is chained,
        or minutes of silence pad it.
    """
    decoder = Decoder(path, sample_rate=sample_rate)
    with open_audio(path) as (container, stream):
        if not stream.codec_context.name.startswith(_CODECS) or not stream.time_base:
            return None
        survey = _survey(decoder.demux(container, stream), float(stream.time_base), on_progress)
        if survey is None or survey[0][-1] <= (count + 1) * seconds:
            return None
        times, tail = survey
        end = _last_sound(lambda n: _joined(decoder.decode_packets(stream, tail[-n:])), times, len(tail), sample_rate)
    start = _first_sound(decoder, sample_rate)
    if start is None or end is None or end - start <= (count + 1) * seconds:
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
            # Counted from the end, because a decoder that starts midway may give nothing for its first packets.
            offset = max(0, len(found) - round((times[min(stop, len(times) - 1)] - at) * sample_rate))
            samples.append(found[offset : offset + round(seconds * sample_rate)])
            position = stop
    return Excerpts(float(times[-1]), starts.tolist(), samples)


def _survey(
    packets: Iterator[av.Packet[AudioStream]], tick: float, on_progress: Callable[[], None]
) -> tuple[Floats, list[av.Packet[AudioStream]]] | None:
    """Give the time at which each packet starts, and last the end; and the packets of the last minutes."""
    durations = array("q")
    tail: deque[av.Packet[AudioStream]] = deque()
    n_tail_ticks = 0
    for packet in _pulsing(packets, on_progress):
        if not packet.size:
            continue
        if not (duration := packet.duration) or (durations and packet.has_sidedata("new_extradata")):
            return None
        durations.append(duration)
        tail.append(packet)
        n_tail_ticks += duration
        if n_tail_ticks * tick > _MAX_PADDING_SECONDS:
            n_tail_ticks -= durations[-len(tail)]
            tail.popleft()
    return np.append(0, np.cumsum(durations)) * tick, list(tail)


def _first_sound(decoder: Decoder, sample_rate: int) -> float | None:
    n_passed, blocks = 0, list[Samples]()
    for block in decoder:
        if not blocks and _onset(block, sample_rate) is None:
            n_passed += len(block)
        else:
            blocks.append(block)
        onset = _onset(samples := _joined(blocks), sample_rate)
        if onset is not None and len(samples) > onset + 2 * _EDGE_SECONDS * sample_rate:
            return (n_passed + onset) / sample_rate
        if n_passed > _MAX_PADDING_SECONDS * sample_rate:
            break
    return None


def _last_sound(decode_last: Callable[[int], Samples], times: Floats, n_kept: int, sample_rate: int) -> float | None:
    for reach in (3 * _EDGE_SECONDS, 10 * _EDGE_SECONDS, _MAX_PADDING_SECONDS):
        samples = decode_last(min(n_kept, len(times) - int(np.searchsorted(times, times[-1] - reach))))[::-1]
        onset = _onset(samples, sample_rate)
        if onset is not None and len(samples) > onset + _EDGE_SECONDS * sample_rate:
            return float(times[-1]) - onset / sample_rate
    return None


def _onset(samples: Samples, sample_rate: int) -> int | None:
    """Find where sound begins. The level that counts is set by the seconds after silence ends, so gain does not."""
    sizes = np.abs(samples)
    if not (audible := sizes > SILENT_SWING).any():
        return None
    reference = sizes[: int(audible.argmax()) + round(_EDGE_SECONDS * sample_rate)].max()
    return int((sizes > max(_EDGE_SHARE * reference, SILENT_SWING / 2)).argmax())


def _joined(blocks: Iterable[Samples]) -> Samples:
    return np.concatenate([np.empty(0, np.float32), *blocks])


def _pulsing(
    packets: Iterator[av.Packet[AudioStream]], on_progress: Callable[[], None]
) -> Iterator[av.Packet[AudioStream]]:
    while batch := list(islice(packets, 256)):
        on_progress()
        yield from batch
