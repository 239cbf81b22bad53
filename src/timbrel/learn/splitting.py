"""Deal groups of examples into folds."""

import numpy as np

from timbrel.arrays import Integers


def deal_groups(targets: Integers, groups: Integers, *, n_folds: int, seed: int = 0) -> Integers:
    """Give each example a fold, keeping groups whole and each label as evenly spread as that allows.

    Groups go, largest first, to the fold that has least of their labels. scikit-learn's ``StratifiedGroupKFold`` has
    the same aim, but takes minutes on a large collection and refuses labels with fewer examples than folds.

    Parameters
    ----------
    targets, groups : ndarray of shape (n_examples,)
        Integers from 0.
    """
    sizes, totals = np.bincount(groups), np.bincount(targets)
    members = np.split(targets[np.argsort(groups, kind="stable")], np.cumsum(sizes)[:-1])
    order = np.random.default_rng(seed).permutation(len(sizes))
    shares, loads = np.zeros((len(totals), n_folds)), np.zeros(n_folds)
    fold_of = np.zeros(len(sizes), int)
    for group in order[np.argsort(-sizes[order], kind="stable")]:
        labels = members[group]
        portions = 1 / totals[labels]
        fold = fold_of[group] = np.lexsort((loads, (portions @ shares[labels]).round(14)))[0]
        np.add.at(shares[:, fold], labels, portions)
        loads[fold] += len(labels)
    return fold_of[groups]


def groups_per_label(targets: Integers, groups: Integers) -> Integers:
    """Count the groups in which each label occurs.

    Where no label has many, more folds than that do harm: each fold then shrinks only the label that it tests, and a
    learner scores below chance.
    """
    return np.bincount(np.unique(np.column_stack([targets, groups]), axis=0)[:, 0])
