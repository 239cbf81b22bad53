"""Labelled tracks, wherever they came from."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Entry:
    """A track and what is known of it. Empty text means unknown."""

    path: Path
    labels: tuple[str, ...]
    artist: str = ""
    split: str = ""
    fold: str = ""


@dataclass(frozen=True)
class Source:
    """The labelled tracks of a folder or manifest, and what the user should know about how they were read."""

    path: Path
    entries: tuple[Entry, ...]
    notes: tuple[str, ...] = ()
