"""The operation counts of Meng et al., table I."""

import math

from timbrel.errors import UsageError


def operation_count(method: str, *, window: int, n_coefficients: int = 6, order: int = 3) -> float:
    """Count the multiplications and additions that integrating one window takes, as the paper counts them.

    Parameters
    ----------
    method : {"meanvar", "meancov", "fc", "dar", "mar"}
    window : int
        In frames.
    order : int
        For ``dar`` and ``mar``.
    """
    d, p, w = n_coefficients, order, window
    counts = {
        "meanvar": 4 * d * w,
        "meancov": (d + 3) * d * w,
        "fc": (4 * math.log2(w) + 3) * d * w,
        "dar": d / 3 * (p + 1) ** 3 + ((p + 6) * (p + 1) + 3) * d * w,
        "mar": (p * d + 1) ** 3 / 3 + ((p + 4 + 2 / d) * (p * d + 1) + d + 2) * d * w,
    }
    if method not in counts:
        raise UsageError(f"table I counts {', '.join(counts)}; got {method!r}")
    return counts[method]
