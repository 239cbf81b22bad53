"""A fitted learner: score each window of a track, then let the windows vote."""

from collections.abc import Sequence

import numpy as np
from msgspec import Struct

from timbrel.arrays import Floats, Windows
from timbrel.model.recipe import Rule
from timbrel.model.scorers import Scorer
from timbrel.model.steps import FilterBank, Step

_BATCH_TRACKS = 128


def vote(outputs: Floats, counts: Sequence[int], *, rule: Rule) -> Floats:
    """Pool the outputs of windows into scores of tracks.

    Parameters
    ----------
    outputs : ndarray of shape (n_windows, n_labels)
        Probabilities for the sum rule (Meng et al., section IV-C), and the classifier's raw outputs for weighted voting
        (Arenas-García et al., footnote 5). Either serves a majority vote.
    counts : sequence of int
        The windows in each track.

    Returns
    -------
    ndarray of shape (n_tracks, n_labels)
        The mean output, or the share of votes. The mean output breaks a tied vote.
    """
    sizes = np.asarray(counts)
    starts = np.cumsum(sizes) - sizes
    means = np.add.reduceat(outputs, starts, dtype=np.float64) / sizes[:, None]
    if rule != "majority":
        return np.asarray(means)
    votes = np.add.reduceat(np.eye(outputs.shape[1])[outputs.argmax(axis=1)], starts)
    votes += 1e-6 * means.argsort(axis=1).argsort(axis=1) / outputs.shape[1]
    return np.asarray(votes / votes.sum(axis=1, keepdims=True))


class Classifier(Struct, frozen=True, eq=False, forbid_unknown_fields=True):
    """Steps, a scorer and a voting rule."""

    steps: tuple[Step, ...]
    scorer: Scorer
    rule: Rule

    @property
    def bank(self) -> FilterBank | None:
        """The learned filter bank, if there is one."""
        return next((step for step in self.steps if isinstance(step, FilterBank)), None)

    def outputs(self, rows: Windows) -> Floats:
        """Give the scorer's raw outputs, of shape ``(n_windows, n_labels)``."""
        for step in self.steps:
            rows = step(rows)
        return self.scorer(rows)

    def scores(self, tracks: Sequence[Windows]) -> Floats:
        """Give the result of each track's `vote`, of shape ``(n_tracks, n_labels)``."""
        scores = []
        for start in range(0, len(tracks), _BATCH_TRACKS):
            batch = tracks[start : start + _BATCH_TRACKS]
            outputs = self.outputs(np.concatenate(batch))
            if self.rule != "weighted":
                outputs = self.scorer.probabilities(outputs)
            scores.append(vote(outputs, [len(track) for track in batch], rule=self.rule))
        return np.concatenate(scores)


def evidence(scores: Floats, *, rule: Rule) -> Floats:
    """Put the scores of a `vote` on a scale where a softmax makes sense."""
    return scores if rule == "weighted" else np.log(scores + 1e-3)
