"""Write M3U8 playlists."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

from timbrel.text import printable
from timbrel.writing import StrPath, replacing_text, user_path


def write_playlist(path: StrPath, tracks: Iterable[tuple[Path, float | None]]) -> None:
    """Write tracks, each with its seconds if known, by paths relative to the playlist and spelt as on disk."""
    folder = os.path.realpath(user_path(path).parent)
    with replacing_text(path) as file:
        file.write("#EXTM3U\n")
        for track, seconds in tracks:
            file.write(f"#EXTINF:{-1 if seconds is None else round(seconds)},{printable(track.stem)}\n")
            file.write(f"{_entry(track, folder)}\n")


def _entry(track: Path, folder: str) -> str:
    real = Path(os.path.realpath(track.parent), track.name)
    try:
        relative = os.path.relpath(real, folder)
    except ValueError:  # Another drive, on Windows
        relative = str(real)
    if len(relative.splitlines()) > 1 or relative != relative.rstrip():
        return real.as_uri()  # The format has no other way to hold a line break.
    return f".{os.sep}{relative}" if re.match(r"[#\s]|\w\w+:", relative) else relative  # Not a comment or a URL
