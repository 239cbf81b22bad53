"""Little synthetic tunes whose styles differ in how their sound moves."""

import numpy as np

from timbrel.arrays import Samples

SAMPLE_RATE = 22_050
STYLES = ("drums", "pad", "plucked", "tremolo")


def synthesise(style: str, *, voice: int, take: int = 0, seconds: float = 6.0) -> Samples:
    """Play a random tune. The ``voice`` sets register, brightness and tempo, whatever the style; ``take`` the notes."""
    traits, notes = np.random.default_rng(voice), np.random.default_rng([voice, take, STYLES.index(style)])
    root_hz, brightness, notes_per_second = traits.uniform([150, 0.45, 2.5], [300, 0.7, 4.0])
    time = np.arange(round(seconds * SAMPLE_RATE)) / SAMPLE_RATE
    note, age = np.divmod(time * notes_per_second / (3 if style in ("pad", "tremolo") else 1), 1)
    note = note.astype(int)
    hz = root_hz * 2 ** (notes.choice([0, 2, 4, 7, 9, 12], note[-1] + 1) / 12)
    phase = (2 * np.pi * (np.cumsum(hz[note]) / SAMPLE_RATE % 1)).astype(np.float32)
    tone = np.sum([np.float32(brightness**k) * np.sin(k * phase) for k in range(1, 9)], axis=0)
    noise = notes.standard_normal(len(time))
    match style:
        case "drums":
            sound = (tone + notes.uniform(0.1, 0.6, note[-1] + 1)[note] * noise) * np.exp(-14 * age)
        case "plucked":
            sound = tone * np.exp(-3 * age)
        case "tremolo":
            sound = tone * (1 + 0.8 * np.sin(2 * np.pi * notes.uniform(7, 10) * time))
        case _:
            sound = tone * (0.7 + 0.3 * np.sin(np.pi * age))
    sound = sound + 0.004 * noise[::-1]
    return np.asarray(0.7 * sound / np.abs(sound).max(), np.float32)
