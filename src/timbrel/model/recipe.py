"""The settings of the whole chain, from short-time features to voting. ``docs/recipes.md`` explains each."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

Feature = Literal["mfcc", "envelope", "energy", "zcr"]
Method = Literal[
    "stack",
    "meanvar",
    "meancov",
    "periodogram",
    "fc",
    "dar",
    "mar",
    "lster",
    "hzcrr",
    "beat-spectrum",
    "beat-histogram",
    "dynamics",
]
Rule = Literal["sum", "weighted", "majority"]

# Every number is bounded, because recipes also arrive inside strangers' model files.
_Seconds = Annotated[float, Meta(gt=0, le=600)]
_Count = Annotated[int, Meta(ge=1, le=256)]
_Positive = Annotated[float, Meta(gt=0, le=1e12)]


class _Settings(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    pass


class FrameSettings(_Settings, frozen=True, kw_only=True):
    """How samples become frames."""

    features: Annotated[tuple[Feature, ...], Meta(min_length=1, max_length=4)] = ("mfcc",)
    sample_rate: Annotated[int, Meta(ge=4_000, le=96_000)] = 22_050
    frame_seconds: Annotated[float, Meta(ge=0.002, le=0.5)] = 0.015
    hop_seconds: Annotated[float, Meta(ge=0.001, le=0.5)] = 0.0075
    n_coefficients: _Count = 6
    n_bands: _Count = 30
    max_hz: Annotated[float, Meta(ge=500, le=48_000)] = 7_600.0
    floor_db: Annotated[float, Meta(ge=-200, le=0)] = -60.0
    max_seconds: Annotated[float, Meta(ge=60, le=36_000)] = 1_200.0

    @property
    def frame_length(self) -> int:
        """Samples in a frame."""
        return round(self.frame_seconds * self.sample_rate)

    @property
    def hop_length(self) -> int:
        """Samples from one frame to the next."""
        return round(self.hop_seconds * self.sample_rate)

    @property
    def frame_rate(self) -> float:
        """Frames per second, from the rounded hop."""
        return self.sample_rate / self.hop_length


class ExcerptSettings(_Settings, frozen=True, kw_only=True):
    """What the ``dynamics`` method hears of a track. It takes the place of `FrameSettings`."""

    n_excerpts: Annotated[int, Meta(ge=1, le=20)] = 3
    excerpt_seconds: Annotated[float, Meta(ge=2, le=60)] = 15.0
    whole: bool = False


class Integration(_Settings, frozen=True, kw_only=True):
    """How a window of frames becomes one vector."""

    method: Method = "mar"
    window_seconds: _Seconds | Literal["whole"] = 1.2
    hop_seconds: _Seconds = 0.4
    order: _Count = 3
    lags: Annotated[tuple[Annotated[int, Meta(ge=1, le=10_000)], ...], Meta(max_length=256)] = ()
    max_weight: _Positive | Literal["none"] = 4.0
    bank: Literal["meng", "arenas-garcia"] = "meng"
    taper: Literal["none", "hann"] = "none"
    compression: Literal["none", "sqrt", "log"] = "none"
    max_lag_seconds: _Seconds = 1.0
    blocks: Annotated[tuple[str, ...], Meta(max_length=64)] = ()
    max_windows: Annotated[int, Meta(ge=1, le=100_000)] = 256


class Learner(_Settings, frozen=True, kw_only=True):
    """Everything that is fitted, in the order that it is applied."""

    filters: Literal["none", "popls", "opls"] = "none"
    n_filters: _Count = 25
    per_coefficient: bool = False
    n_correlated: Annotated[int, Meta(ge=0, le=32)] = 0
    standardise: bool = True
    projection: Literal["none", "whiten", "pca", "pls"] = "none"
    n_components: Annotated[int, Meta(ge=1, le=10_000)] | Literal["auto"] = "auto"
    classifier: Literal["lm", "glm", "gc", "gmm", "svm", "ridge"] = "glm"
    prior: _Positive | Literal["auto"] = "auto"
    prior_folds: Annotated[int, Meta(ge=2, le=20)] = 5
    n_gaussians: _Count = 4
    cost: _Positive = 3.0
    gamma: _Positive | Literal["auto"] = "auto"
    penalty: _Positive | Literal["auto"] = "auto"
    codec_weight: Annotated[float, Meta(ge=0, le=1e6)] = 10_000.0
    voting: Rule = "sum"


class Recipe(_Settings, frozen=True, kw_only=True):
    """The whole chain. Get one, checked, from `timbrel.get_recipe`."""

    name: Annotated[str, Meta(min_length=1, max_length=1_000)]
    frames: FrameSettings = FrameSettings()
    excerpts: ExcerptSettings = ExcerptSettings()
    integration: Integration = Integration()
    learner: Learner = Learner()

    @property
    def is_dynamics(self) -> bool:
        """Whether a track gives one vector straight from its samples, and no frames."""
        return self.integration.method == "dynamics"

    @property
    def analysis(self) -> FrameSettings | ExcerptSettings:
        """The settings that what is cached depends on."""
        return self.excerpts if self.is_dynamics else self.frames


_POPLS = Learner(filters="popls", classifier="lm", voting="weighted")

BUILT_IN = {
    recipe.name: recipe
    for recipe in (
        Recipe(
            name="dynamics",
            integration=Integration(method="dynamics", window_seconds="whole"),
            learner=Learner(classifier="ridge", voting="weighted"),
        ),
        Recipe(name="meanvar", integration=Integration(method="meanvar", window_seconds=1.4)),
        Recipe(name="meancov", integration=Integration(method="meancov", window_seconds=2.0)),
        Recipe(name="fc", integration=Integration(method="fc", window_seconds=2.4, hop_seconds=0.5)),
        Recipe(name="dar", integration=Integration(method="dar", window_seconds=2.2, order=5)),
        Recipe(name="mar"),
        Recipe(
            name="popls",
            frames=FrameSettings(frame_seconds=0.03),
            integration=Integration(
                method="periodogram", window_seconds=1.916, hop_seconds=0.958
            ),  # 256 and 128 frames
            learner=_POPLS,
        ),
        Recipe(
            name="vibrato",
            frames=FrameSettings(frame_seconds=0.03, n_coefficients=1),
            # The paper's raw periodograms span so many decades that the few loudest windows decide the fit.
            integration=Integration(method="periodogram", window_seconds=0.96, hop_seconds=0.24, compression="log"),
            learner=_POPLS,
        ),
    )
}
DEFAULT = "dynamics"
