"""Find the data sets in a data folder."""

import csv
from pathlib import Path

import numpy as np

import timbrel

SMALL_GENRES = ("classical", "hiphop", "jazz", "pop", "rock")
SMALL_CLIPS = 20


def gtzan(folder: Path) -> Path:
    """Give GTZAN's manifest, which names the artists, or else its official ``genres`` folder, which does not."""
    for name in ("gtzan.csv", "genres", "gtzan"):
        if (folder / name).exists():
            return folder / name
    raise timbrel.SourceError(f"{folder}: holds neither gtzan.csv nor GTZAN's genres folder")


def small_set(source: Path, manifest: Path) -> Path:
    """Write a counterpart of the paper's data set A: 20 clips of five genres, with hip-hop in the place of techno."""
    entries, rng = timbrel.read_source(source).entries, np.random.default_rng(0)
    with manifest.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(["path", "label", "artist"])
        for genre in SMALL_GENRES:
            clips = [entry for entry in entries if genre in entry.labels]
            for index in rng.permutation(len(clips))[:SMALL_CLIPS]:
                writer.writerow([clips[index].path.resolve(), genre, clips[index].artist])
    return manifest


def first_clip(source: Path, label: str) -> Path:
    """Give the first track with a label."""
    for entry in timbrel.read_source(source).entries:
        if label in entry.labels:
            return entry.path
    raise timbrel.SourceError(f"{source}: has no track labelled {label}")
