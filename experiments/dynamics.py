"""Measure the dynamics recipe, the built-in model and likeness. docs/measurements.md has the results."""

import argparse
import csv
import time
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path

import numpy as np
from notebook import Notebook, protocol, variant
from recoding import recode, songs
from scipy.io import wavfile
from threadpoolctl import threadpool_limits

import timbrel
from timbrel.features.dynamics.sound import measure
from timbrel.features.dynamics.vector import BLOCKS, dynamics_blocks
from timbrel.text import percent

Labels = dict[str, timbrel.Prediction]


def accuracy(book: Notebook, data: Path) -> None:
    runs = [("gtzan.csv", seed) for seed in range(3)] + [("gtzan-filtered.csv", 0), ("esc10.csv", 0)]
    found = [timbrel.evaluate(data / name, "dynamics", seed=seed) for name, seed in runs]
    rows = [(f"{e.source.name}: {e.protocol}", e.best.summary, *e.best.coverage_cells[1::2]) for e in found]
    book.table("accuracy", "Accuracy", "", ("Data", "Accuracy", "Labelled at 90%", "Calibration error"), rows)
    model = timbrel.train(data / "gtzan-filtered.csv", recipe="dynamics").model
    tests = {entry.path: entry.labels for entry in _split(data, is_test=True)}
    sure = [found.labels == tests[found.path] for found in timbrel.classify(list(tests), model) if found.labels]
    row = percent(len(sure) / len(tests)), percent(np.mean(sure))
    book.table("sure", "Sure labels", "Thresholds from the 640, applied to the 290.", ("Marked sure", "Right"), [row])


def few_tracks(book: Notebook, data: Path) -> None:
    """Train on few or lopsided draws from the filtered split's 640, and test on its 290."""
    tests, others = _split(data, is_test=True), _split(data, is_test=False)
    genres, rows = sorted({entry.labels for entry in others}), []
    for name, n_rare, n_common in (
        ("5 tracks a label", 5, 5),
        ("2 tracks of five labels, all of the rest", 2, len(others)),
    ):
        recalls = []
        for rng in map(np.random.default_rng, range(5)):
            rare = [genres[index] for index in rng.permutation(10)[:5]]
            pools = [[others[i] for i in rng.permutation(len(others)) if others[i].labels == genre] for genre in genres]
            drawn = [entry for pool in pools for entry in pool[: n_rare if pool[0].labels in rare else n_common]]
            model = timbrel.train(_manifest(book, drawn), recipe="dynamics").model
            found = timbrel.classify([entry.path for entry in tests], model)
            right = np.array(
                [(prediction.label,) == entry.labels for prediction, entry in zip(found, tests, strict=True)]
            )
            recalls.append((right.mean(), right[[entry.labels in rare for entry in tests]].mean()))
        rows.append((name, *map(percent, np.mean(recalls, axis=0))))
    book.table("few", "Few tracks", "The mean of five draws.", ("Training set", "Accuracy", "On five labels"), rows)


def blocks(book: Notebook, data: Path) -> None:
    recipes = [variant("all", "dynamics")]
    for block in BLOCKS:
        recipes += [
            variant(block, "dynamics", blocks=[block]),
            variant(f"-{block}", "dynamics", blocks=set(BLOCKS) - {block}),
        ]
    found = [timbrel.evaluate(data / name, recipes) for name in ("gtzan.csv", "esc10.csv")]
    samples = timbrel.decode(found[0].best.paths[0])[: 15 * 22_050]
    sound = measure(samples)
    rows = [("front end", "", f"{2 * _milliseconds(partial(measure, samples)):.1f}", "", "", "", "")]
    for name, block in BLOCKS.items():
        alone = [f"{100 * e[name].accuracy:.1f}" for e in found]
        loss = [f"{100 * (e['all'].accuracy - e[f'-{name}'].accuracy):.1f}" for e in found]
        rows.append(
            (name, dynamics_blocks().count(name), f"{2 * _milliseconds(partial(block, sound)):.1f}", *alone, *loss)
        )
    header = ("Block", "Size", "ms per 30 s", "GTZAN alone", "ESC-10 alone", "GTZAN loss", "ESC-10 loss")
    book.table("blocks", "Blocks", " ".join(map(protocol, found)), header, rows)


def likeness(book: Notebook, data: Path) -> None:
    queries, others = _split(data, is_test=True), _split(data, is_test=False)
    genres, rows = {entry.path: entry.labels for entry in (*queries, *others)}, []
    model = timbrel.train(data / "gtzan-filtered.csv", recipe="dynamics").model
    manifest = _manifest(book, others)
    for name, options in (
        ("by default", {}),
        ("any number by one artist", {"per_artist": None}),
        ("with a model", {"model": model}),
    ):
        found = timbrel.similar([entry.path for entry in queries], manifest, count=5, **options).neighbours
        rows.append((name, percent(np.mean([genres[n.query] == genres[n.path] for n in found]))))
    book.table(
        "likeness",
        "Likeness",
        "The filtered test clips against the other 640.",
        ("Lists", "Same genre in the top 5"),
        rows,
    )


def steadiness(book: Notebook, music: list[Path], work: Path) -> None:
    sources = songs(music)
    codings = recode(sources, work, bit_rates=[32, 64, 128], mono_bit_rates=[32], starts=[5, 40])
    changes = {
        "20 dB quieter": lambda x: np.float32(x / 327_680),
        "20 dB quieter, rounded to 16 bits": lambda x: np.int16((x / 10).round()),
        "padded": lambda x: np.pad(x, ((54_321, 300_000), (0, 0))),
    }
    for name, change in changes.items():
        (work / name).mkdir(exist_ok=True)
        for clip in (work / "original").glob("*.wav"):
            rate, samples = wavfile.read(clip)
            wavfile.write(work / name / clip.name, rate, change(samples.reshape(-1, 2)))
    originals = _labels(work / "original", key=lambda path: path.stem)
    rows = [
        _agreement(name, originals, _labels(work / name, key=lambda path: path.stem)) for name in (*codings, *changes)
    ]
    excerpts = {name: found for name, found in _labels(sources).items() if found.seconds > 90}
    rows.append(_agreement("excerpts against the whole", excerpts, _labels(sources, whole=True)))
    header = ("Change", "Tracks", "Same label", "Marked sure", "Same label, of those")
    book.table("steadiness", "Steadiness of the built-in model", "", header, rows)


def _labels(paths: Path | Iterable[Path], *, key: Callable[[Path], str] = str, whole: bool = False) -> Labels:
    return {key(found.path): found for found in timbrel.classify(paths, whole=whole) if found.label}


def _agreement(name: str, before: Labels, after: Labels) -> tuple[object, ...]:
    same = {key: found.label == after[key].label for key, found in before.items() if key in after}
    sure = [is_same for key, is_same in same.items() if before[key].labels]
    return name, len(same), percent(np.mean(list(same.values()))), len(sure), percent(np.mean(sure) if sure else None)


def _manifest(book: Notebook, entries: list) -> Path:
    with (path := book.folder / "manifest.csv").open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([("path", "label", "artist"), *((e.path, e.labels[0], e.artist) for e in entries)])
    return path


def _split(data: Path, *, is_test: bool) -> list:
    entries = timbrel.read_source(data.resolve() / "gtzan-filtered.csv").entries
    return [entry for entry in entries if (entry.split == "test") == is_test]


def _milliseconds(work: Callable[[], object]) -> float:
    times = []
    with threadpool_limits(1):
        for _ in range(30):
            start = time.perf_counter()
            work()
            times.append(time.perf_counter() - start)
    return 1_000 * min(times)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder with gtzan.csv, gtzan-filtered.csv and esc10.csv")
    parser.add_argument("--music", type=Path, nargs="+", help="folders of full-length, full-bandwidth songs")
    parser.add_argument("-o", "--output", type=Path, default=Path("results/dynamics"))
    arguments = parser.parse_args()
    notebook = Notebook(arguments.output)
    accuracy(notebook, arguments.data)
    few_tracks(notebook, arguments.data)
    likeness(notebook, arguments.data)
    if arguments.music:
        steadiness(notebook, arguments.music, arguments.output / "clips")
    blocks(notebook, arguments.data)
