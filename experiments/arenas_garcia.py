"""The experiments of Arenas-García et al. (2006)."""

from pathlib import Path

from matplotlib.ticker import PercentFormatter
from notebook import Notebook, protocol, variant

import timbrel
from timbrel.report.filters import filter_panels
from timbrel.report.panels import GREY, Canvas, Panel
from timbrel.text import percent

FIXED = {"method": "fc", "bank": "arenas-garcia", "filters": "none"}
N_FILTERS = (1, 2, 3, 4, 6, 10, 15, 20, 25)


def vibrato(book: Notebook, notes: Path) -> None:
    banks = [
        variant("fixed bank", "vibrato", **FIXED),
        *(variant(f"{n} filters", "vibrato", n_filters=n) for n in (2, 25)),
    ]
    compressions = ("none", "sqrt", "log")
    found = timbrel.evaluate(notes, banks, sweep={"compression": compressions}, folds="loo")
    rows = [(b.name, *(percent(1 - found[f"{b.name} compression={c}"].accuracy) for c in compressions)) for b in banks]
    # A track's share of a majority vote for its true label is the accuracy of its windows.
    votes = variant("windows", "vibrato", voting="majority")
    singly = timbrel.evaluate(notes, votes, sweep={"compression": compressions}, folds="loo").results
    errors = [1 - result.scores[range(len(result.targets)), result.targets].mean() for result in singly]
    rows.append(("25 filters, single windows", *map(percent, errors)))
    header = ("Error with", "Periodogram (the paper's)", "Its root", "Its log (the recipe's)")
    book.table("arenas-vibrato", "Arenas-García, section 4.1: vibrato", protocol(found), header, rows)
    for compression, suffix, words in (("none", "", "raw"), ("log", "-log", "log")):
        result = found[f"25 filters compression={compression}"]
        [panel] = filter_panels(result.banks, result.recipe, n_shown=2)
        book.figure(f"arenas-fig2{suffix}", f"Arenas-García, figure 2: vibrato filters on {words} periodograms", panel)


def genres(book: Notebook, source: Path) -> None:
    fixed = variant("fixed bank", "popls", **FIXED)
    learned = [variant(f"{n} filters", "popls", n_filters=n) for n in N_FILTERS]
    found = timbrel.evaluate(source, [fixed, *learned])
    book.figure(
        "arenas-fig3", "Arenas-García, figure 3: error by the number of filters", _error_panel(found), protocol(found)
    )
    book.results("arenas-fig3", "The accuracies behind figure 3", found)
    [panel] = filter_panels(found.results[-1].banks, learned[-1])
    book.figure("arenas-fig4", "Arenas-García, figure 4: the first four genre filters", panel)

    extensions = [
        learned[-1],
        variant("a bank for each coefficient", "popls", per_coefficient=True),
        variant("with correlations of the first 6", "popls", n_correlated=6),
        variant("OPLS (9 filters)", "popls", filters="opls"),
        variant("Hann taper", "popls", taper="hann"),
        variant("root periodograms", "popls", compression="sqrt"),
        variant("log periodograms", "popls", compression="log"),
        variant("log, a bank for each coefficient", "popls", compression="log", per_coefficient=True),
    ]
    book.results("arenas-extensions", "Arenas-García, section 5: the future work", timbrel.evaluate(source, extensions))


def _error_panel(found: timbrel.Evaluation) -> Panel:
    fixed, *learned = found.results

    def draw(canvas: Canvas) -> None:
        axes, error = canvas.subplots(), 1 - fixed.accuracy
        axes.axhspan(error - fixed.standard_error, error + fixed.standard_error, color=GREY, alpha=0.15, linewidth=0)
        axes.axhline(error, color=GREY, label="Fixed bank of 4")
        errors, bars = [1 - r.accuracy for r in learned], [r.standard_error for r in learned]
        axes.errorbar(N_FILTERS, errors, bars, fmt="o-", capsize=2.5, markersize=4.5, label="POPLS")
        axes.set(xlabel="Filters", ylabel="Error", xticks=N_FILTERS)
        axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
        axes.legend()

    return Panel("", "Bars and the band are one standard error to each side.", 3.0, draw)
