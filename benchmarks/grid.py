"""Time five integrators by four classifiers, 10-fold, on cached audio, and say where the time goes.

Usage: python benchmarks/grid.py SOURCE
"""

import sys
import time
from collections import Counter
from unittest import mock

import timbrel

INTEGRATORS = ("meanvar", "meancov", "fc", "dar", "mar")
CLASSIFIERS = ("lm", "gc", "glm", "gmm")


def timed(source: str, recipes: tuple[str, ...], classifiers: tuple[str, ...], **options: str) -> Counter[str]:
    """Give the wall-clock seconds of each stage that an evaluation reports."""
    seconds: Counter[str] = Counter()
    last = time.perf_counter()

    def note(stage: str, done: int, total: int) -> None:
        nonlocal last
        now = time.perf_counter()
        seconds[stage.removeprefix("Testing ")] += now - last
        last = now

    timbrel.evaluate(source, recipes, classifiers=classifiers, progress=note, **options)
    return seconds


def main(source: str) -> None:
    timbrel.evaluate(source, "meanvar", classifiers=["lm"])  # Fills the catalogue and does the imports.
    seconds = timed(source, INTEGRATORS, CLASSIFIERS)
    print(f"The grid: {seconds.total():.1f} s, of which {seconds['Analysing']:.1f} s read and integrate the frames")
    print(f"{'':8}", *(f"{name:>6}" for name in CLASSIFIERS))
    for recipe in INTEGRATORS:
        print(f"{recipe:8}", *(f"{seconds[f'{recipe}+{name}']:6.1f}" for name in CLASSIFIERS))
    for title, options in (("10-fold", {}), ("Leaving one group out", {"folds": "loo"})):
        shared = timed(source, ("mar",), ("lm",), **options)["mar+lm"]
        with mock.patch("timbrel.evaluation.cross_validation.needs_only_moments", return_value=False):
            separate = timed(source, ("mar",), ("lm",), **options)["mar+lm"]
        print(
            f"{title}, mar+lm: sharing moments between folds is {separate / shared:.1f} times as fast ({shared:.1f} s)"
        )


if __name__ == "__main__":
    main(sys.argv[1])
