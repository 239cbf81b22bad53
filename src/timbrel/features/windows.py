"""Cut a run of frames into windows (Meng et al., equation 1)."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from timbrel.arrays import Floats, Frames
from timbrel.errors import UsageError


def as_frames(frames: Frames) -> Frames:
    """Check an array of frames, and give it as contiguous float64."""
    frames = np.ascontiguousarray(frames, dtype=np.float64)
    if frames.ndim != 2 or not frames.size:
        raise UsageError(f"frames must have shape (n_frames, n_coefficients) and not be empty; got {frames.shape}")
    if not np.isfinite(frames).all():
        raise UsageError("frames must not hold NaN or infinity")
    return frames


def window_and_hop(n_frames: int, window: int | None, hop: int | None) -> tuple[int, int]:
    """Fill in the defaults that all integrators share: the whole run, and no overlap."""
    window = n_frames if window is None else window
    hop = window if hop is None else hop
    if window < 1 or hop < 1:
        raise UsageError(f"window and hop must be at least one frame; got {window} and {hop}")
    if window > n_frames:
        raise UsageError(f"a window of {window} frames does not fit in {n_frames} frames")
    return window, hop


def cut_windows(frames: Frames, *, window: int | None = None, hop: int | None = None) -> Floats:
    """View a run of frames as windows. Frames after the last full window are left out.

    Parameters
    ----------
    frames : ndarray of shape (n_frames, n_coefficients)
    window : int, optional
        Frames in a window, W. By default the whole run is one window.
    hop : int, optional
        Frames from one window to the next, H. By default windows do not overlap.

    Returns
    -------
    ndarray of shape (n_windows, n_coefficients, window)
    """
    frames = as_frames(frames)
    window, hop = window_and_hop(len(frames), window, hop)
    return sliding_window_view(np.ascontiguousarray(frames.T), window, axis=1)[:, ::hop].swapaxes(0, 1)
