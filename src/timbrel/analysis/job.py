"""The job that workers run: from a path to an `Analysis`."""

import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path

import msgspec

from timbrel.analysis.result import Analysis
from timbrel.analysis.stream import FrameStream
from timbrel.analysis.worker import pulse
from timbrel.arrays import Samples
from timbrel.audio.decode import SILENT_SWING, Decoder
from timbrel.audio.encode import encode
from timbrel.errors import AccessError, AudioError
from timbrel.model.recipe import FrameSettings

VERSION = 1  # Raise this whenever the same file and settings would give other frames.
MP3_KBIT_PER_SECOND = (8, 16, 24, 32, 40, 48, 56, 64, 80, 96, 112, 128, 144, 160)
_MP3_SAMPLE_RATE = 22_050  # The paper's. At 44.1 kHz, flushing PyAV's MP3 encoder can fail.


class Request(msgspec.Struct, frozen=True):
    """What to compute for a file: its frames, or those that it would have as a mono MP3 at 22,050 Hz."""

    settings: FrameSettings
    mp3_kbit_per_second: int = 0

    @property
    def key(self) -> str:
        """The name that results are cached under."""
        return msgspec.json.encode([VERSION, self.mp3_kbit_per_second, self.settings]).decode()


def analyse_file(path: Path, request: Request) -> Analysis:
    """Decode a file and compute its frames. Bad content is a result; a failure that may pass raises `AccessError`."""
    try:
        if not request.mp3_kbit_per_second:
            return _analyse(path, request.settings)
        with tempfile.TemporaryDirectory(prefix="timbrel-") as folder:
            copy, original = Path(folder, "copy.mp3"), Decoder(path, sample_rate=_MP3_SAMPLE_RATE)
            bit_rate = request.mp3_kbit_per_second
            encode(copy, _pulsing(original), sample_rate=_MP3_SAMPLE_RATE, codec="mp3", kbit_per_second=bit_rate)
            # The codec's delay leads the copy with faint noise, which would pass for an attack that is not there.
            delay = sum(map(len, _pulsing(Decoder(copy)))) / _MP3_SAMPLE_RATE - original.seconds
            return _analyse(copy, request.settings, skip_seconds=delay)
    except AccessError:
        raise
    except AudioError as error:
        return Analysis("unreadable", error.reason)


def _analyse(path: Path, settings: FrameSettings, *, skip_seconds: float = 0) -> Analysis:
    decoder, stream = Decoder(path, sample_rate=settings.sample_rate, trim=not skip_seconds), FrameStream(settings)
    n_to_skip = max(0, round(skip_seconds * settings.sample_rate))
    for samples in _pulsing(decoder):
        stream.push(samples[n_to_skip:])
        n_to_skip = max(0, n_to_skip - len(samples))
    if decoder.seconds <= settings.frame_seconds:
        return Analysis("too-short", "shorter than one frame", decoder.seconds)
    if decoder.swing < SILENT_SWING:
        return Analysis("silent", "no sound", decoder.seconds)
    return stream.finish(decoder.seconds, start_seconds=decoder.trimmed_seconds)


def _pulsing(blocks: Iterable[Samples]) -> Iterator[Samples]:
    for block in blocks:
        pulse()
        yield block
