"""Figures of one track's dynamics (Meng et al., figures 3 and 4)."""

import numpy as np

from timbrel.arrays import Floats
from timbrel.report.panels import COLOURS, GREY, Canvas, Panel
from timbrel.workflows.explain_track import TrackExplanation

_HZ = "Modulation frequency (Hz)"


def traces_panel(track: TrackExplanation) -> Panel:
    """Show each coefficient over time."""
    rate, width = track.recipe.frames.frame_rate, len(track.names)
    seconds = track.start_seconds + np.arange(len(track.traces)) / rate
    normalised = (track.traces - track.traces.mean(axis=0)) / (track.traces.std(axis=0) + 1e-9)

    def draw(canvas: Canvas) -> None:
        axes, places = canvas.subplots(), -6.0 * np.arange(width)
        axes.axvspan(seconds[0], seconds[track.window - 1], color="#eef0f3")
        axes.plot(seconds, normalised + places, color=COLOURS[0], linewidth=0.6)
        axes.set_yticks(places, track.names)
        axes.set(xlabel="Time (s)", xlim=(seconds[0], seconds[-1]))

    caption = "Each is scaled to zero mean and unit variance. The shaded window is the one whose spectra are shown."
    return Panel("Short-time features", caption, 1.2 + 0.45 * width, draw)


def spectra_panel(track: TrackExplanation) -> Panel:
    """Show the periodogram under the AR spectrum of each order."""
    n_columns = min(2, len(track.ar_spectra))
    n_rows = -(-len(track.ar_spectra) // n_columns)

    def draw(canvas: Canvas) -> None:
        grid = canvas.subplots(n_rows, n_columns, sharex=True, sharey=True, squeeze=False)
        for axes, (order, spectrum) in zip(grid.flat, track.ar_spectra.items(), strict=False):
            axes.plot(track.periodogram_hz, _decibels(track.periodogram), color=GREY, lw=0.8, label="Periodogram")
            axes.plot(track.hz, _decibels(spectrum), color=COLOURS[1], label="AR model")
            axes.set(title=f"Order {order}", xlim=(0, track.hz[-1]), xlabel=_HZ, ylabel="Power (dB)")
            axes.label_outer()
        for axes in grid.flat[len(track.ar_spectra) :]:
            axes.set_visible(False)
        grid[0, 0].legend()

    seconds = track.window / track.recipe.frames.frame_rate
    caption = (
        f"The modulation spectrum of {track.names[0]} over {seconds:.2f} s from {track.start_seconds:.1f} s. A higher "
        "order follows the peaks more closely."
    )
    return Panel("Periodogram and AR spectra", caption, 0.5 + 1.9 * n_rows, draw)


def coherence_panel(track: TrackExplanation) -> Panel:
    """Show how closely the other coefficients move with the first, by frequency."""

    def draw(canvas: Canvas) -> None:
        axes = canvas.subplots()
        axes.plot(
            track.hz, track.coherence[:, 0, 1:], label=list(track.names[1:]) if len(track.names) > 2 else track.names[1]
        )
        axes.set(xlabel=_HZ, ylabel=f"Coherence with {track.names[0]}", xlim=(0, track.hz[-1]), ylim=(0, 1))
        axes.legend(loc="upper left", bbox_to_anchor=(1, 1))

    caption = "Squared coherence from the cross-spectra of one MAR model of the excerpt: what MAR hears and DAR cannot."
    return Panel("Cross-spectra", caption, 2.5, draw)


def order_panel(track: TrackExplanation) -> Panel:
    """Show AIC and BIC against the order."""

    def draw(canvas: Canvas) -> None:
        axes = canvas.subplots()
        for name, scores in track.criteria.items():
            orders = np.arange(1, len(scores) + 1)
            axes.plot(orders, scores, "o-", markersize=3.5, label=f"{name.upper()}, least at {scores.argmin() + 1}")
        axes.set(xlabel="Order", ylabel="Criterion", xticks=orders)
        axes.legend(loc="upper left", bbox_to_anchor=(1, 1))

    caption = "For one MAR model of the excerpt; lower is better. The order that classifies best is often another."
    return Panel("Order selection", caption, 2.3, draw)


def _decibels(power: Floats) -> Floats:
    return 10 * np.log10(np.maximum(power, 1e-12))
