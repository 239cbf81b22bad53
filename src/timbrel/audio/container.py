"""Open an audio file, and nothing but that file."""

import stat
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import av
from av.audio.stream import AudioStream
from av.container import InputContainer

from timbrel.errors import AccessError, AudioError
from timbrel.writing import StrPath

# FFmpeg picks a demuxer by content, and some (hls, concat, dash, sdp) open the files and URLs that the content names.
# Only demuxers of self-contained media are listed.
_DEMUXERS = (
    "aac,ac3,aiff,amr,ape,asf,au,avi,caf,dsf,dts,eac3,flac,flv,iff,loas,matroska,mov,mp3,mpc,mpc8,mpeg,mpegts,"
    "ogg,shn,tak,truehd,tta,w64,wav,wv"
)
_OGG_START = b"OggS\0\2"
_OPTIONS = {"format_whitelist": _DEMUXERS, "protocol_whitelist": "file"}


@contextmanager
def open_audio(path: StrPath, *, offset: int = 0) -> Iterator[tuple[InputContainer, AudioStream]]:
    """Open ``path``, from a byte ``offset``, and give its container and default audio stream.

    Raises
    ------
    AccessError
        If the system would not let us read the file.
    AudioError
        If the content is not audio.
    """
    try:
        _check_readable(Path(path))
        try:
            container = av.open(Path(path), container_options=_OPTIONS | {"skip_initial_bytes": str(offset)})
        except av.FFmpegError as error:
            check_disk(path, error)
            raise AudioError(path, "not audio in a known format, or its header is damaged") from error
        with container:
            stream = container.streams.best("audio")
            if not isinstance(stream, AudioStream):
                raise AudioError(path, "the file has no audio stream")
            if stream.codec_context is None:
                raise AudioError(path, "there is no decoder for its audio codec")
            yield container, stream
    except OSError as error:
        raise AccessError(path, f"cannot be read: {error.strerror or error}") from error


def check_disk(path: StrPath, error: av.FFmpegError) -> None:
    """Raise `OSError` if the disk, and not the content, is behind ``error``.

    Demuxers also report malformed data as an I/O error, so only reading the file tells the two apart.
    """
    if isinstance(error, OSError):
        with Path(path).open("rb") as file:
            while file.read(1 << 20):
                pass


def next_ogg_link(path: StrPath, offset: int) -> int | None:
    """Give the position of the first page after ``offset`` that begins an Ogg stream, if there is one."""
    with Path(path).open("rb") as file:
        while file.seek(offset + 1) and len(data := file.read(1 << 20)) > len(_OGG_START):
            if (found := data.find(_OGG_START)) >= 0:
                return offset + 1 + found
            offset += len(data) - len(_OGG_START)
    return None


def _check_readable(path: Path) -> None:
    info = path.stat()
    if not stat.S_ISREG(info.st_mode):  # Opening a pipe or a device could block for ever.
        raise AudioError(path, "not a regular file")
    with path.open("rb") as file:
        if not file.read(1):
            raise AudioError(path, "the file is empty")
