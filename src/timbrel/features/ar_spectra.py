"""The spectra that a fitted autoregression implies (Meng et al., equations 13 and 17)."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from timbrel.arrays import Floats
from timbrel.features.autoregressive import Autoregression


def cross_spectra(fit: Autoregression, frequencies: ArrayLike, *, frame_rate: float) -> NDArray[np.complex128]:
    """Give the spectral matrix ``H C H*``, where ``H = (I - sum_p A[p] exp(-i w lags[p]))**-1``.

    It is the Fourier transform of the model's autocovariance, so its mean over all frequencies is the covariance.
    Divide it by a window's length to compare it with `periodogram`.

    Parameters
    ----------
    frequencies : array of shape (n_frequencies,)
        In Hz.

    Returns
    -------
    ndarray of shape (n_windows, n_frequencies, n_coefficients, n_coefficients)
    """
    delays = np.exp(-2j * np.pi * np.outer(np.asarray(frequencies), np.array(fit.lags)) / frame_rate)
    transfer = np.linalg.inv(np.eye(fit.noise.shape[-1]) - np.einsum("fp,kpij->kfij", delays, fit.matrices))
    return np.asarray(transfer @ fit.noise[:, None] @ transfer.conj().mT)


def ar_spectrum(fit: Autoregression, frequencies: ArrayLike, *, frame_rate: float) -> Floats:
    """Give each coefficient's power spectrum, the diagonal of `cross_spectra`. For DAR it is ``G**2 / |A(w)|**2``.

    Returns
    -------
    ndarray of shape (n_windows, n_frequencies, n_coefficients)
    """
    return cross_spectra(fit, frequencies, frame_rate=frame_rate).diagonal(axis1=2, axis2=3).real
