"""A recipe's settings by name."""

import difflib
from collections.abc import Mapping

import msgspec

from timbrel.errors import RecipeError
from timbrel.model.recipe import BUILT_IN, DEFAULT, Recipe

SECTIONS = {
    section: settings for section, settings in msgspec.structs.asdict(BUILT_IN[DEFAULT]).items() if section != "name"
}
SETTINGS = tuple(f"{section}.{key}" for section, settings in SECTIONS.items() for key in settings.__struct_fields__)


def full_name(setting: str) -> str:
    """Give a setting's ``section.key`` name. The section may be left out where only one has that key."""
    setting = setting.strip().lower().replace("-", "_")
    matches = [name for name in SETTINGS if setting in (name, name.partition(".")[2])]
    if len(matches) == 1:
        return matches[0]
    if matches:
        raise RecipeError(f"{setting!r} could be {' or '.join(matches)}; say which")
    close = difflib.get_close_matches(setting.rpartition(".")[2], [name.partition(".")[2] for name in SETTINGS], n=1)
    hints = [name for name in SETTINGS if name.partition(".")[2] in close]
    advice = f"did you mean {' or '.join(hints)}?" if hints else f"the settings are {', '.join(SETTINGS)}"
    raise RecipeError(f"there is no setting {setting!r}; {advice}")


def setting_of(recipe: Recipe, setting: str) -> object:
    """Give the value of one setting."""
    section, key = full_name(setting).split(".")
    return getattr(getattr(recipe, section), key)


def spell(value: object) -> str:
    """Write a setting's value as it is typed on the command line."""
    if isinstance(value, tuple):
        return "+".join(map(spell, value))
    return f"{value:.12g}" if isinstance(value, float) else str(value).lower()


def trial_name(base: str, varied: Mapping[str, object]) -> str:
    """Name a variant of a recipe, such as ``mar+lm order=5``."""
    short = [setting.partition(".")[2] for setting in SETTINGS]
    words = [base + (f"+{varied['learner.classifier']}" if "learner.classifier" in varied else "")]
    for setting, value in varied.items():
        key = setting.partition(".")[2]
        if key != "classifier":
            words.append(f"{key if short.count(key) == 1 else setting}={spell(value)}")
    return " ".join(words)


def used_settings(recipe: Recipe) -> set[str]:
    """Name the settings that have an effect, given the recipe's other choices."""
    integration, learner = recipe.integration, recipe.learner
    is_autoregressive, is_windowed = integration.method in ("dar", "mar"), integration.window_seconds != "whole"
    unheard = [name for name in SETTINGS if name.startswith("frames." if recipe.is_dynamics else "excerpts.")]
    conditions = {
        " ".join(unheard): False,
        "integration.window_seconds": not recipe.is_dynamics,
        "integration.blocks": recipe.is_dynamics,
        "learner.standardise": learner.classifier != "ridge" or learner.projection != "none",
        "learner.penalty": learner.classifier == "ridge",
        "learner.codec_weight": recipe.is_dynamics and learner.classifier == "ridge" and learner.projection == "none",
        "frames.n_coefficients": "mfcc" in recipe.frames.features,
        "integration.hop_seconds integration.max_windows": is_windowed,
        "integration.order": is_autoregressive and not integration.lags,
        "integration.lags": is_autoregressive and bool(integration.lags),
        "integration.max_weight": is_autoregressive,
        "integration.bank": integration.method == "fc",
        "integration.taper integration.compression": integration.method in ("fc", "periodogram"),
        "integration.max_lag_seconds": integration.method == "beat-spectrum",
        "learner.n_filters learner.per_coefficient": learner.filters != "none",
        "learner.n_correlated": learner.filters == "popls",
        "learner.n_components": learner.projection != "none",
        "learner.prior": learner.classifier == "glm",
        "learner.prior_folds": learner.classifier == "glm" and learner.prior == "auto",
        "learner.n_gaussians": learner.classifier == "gmm",
        "learner.cost learner.gamma": learner.classifier == "svm",
    }
    return set(SETTINGS) - {name for names, is_used in conditions.items() if not is_used for name in names.split()}
