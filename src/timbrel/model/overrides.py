"""Change a recipe's settings, from Python values, command-line text or a TOML file."""

import re
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import msgspec
import msgspec.inspect

from timbrel.errors import RecipeError
from timbrel.model.recipe import BUILT_IN, Recipe
from timbrel.model.settings import SECTIONS, full_name

_MAX_FILE_BYTES = 1 << 20


def override(recipe: Recipe, settings: Mapping[str, object]) -> Recipe:
    """Give a copy of ``recipe`` with ``settings`` changed. Each value is checked; text is parsed as needed."""
    data = msgspec.to_builtins(recipe)
    changes = {full_name(setting): value for setting, value in settings.items()}
    if "integration.order" in changes:  # Otherwise the recipe's lag set would silently overrule the new order.
        data["integration"]["lags"] = ()
    for name, value in changes.items():
        section, key = name.split(".")
        field = next(field for field in msgspec.structs.fields(SECTIONS[section]) if field.name == key)
        try:
            data[section][key] = msgspec.convert(_plain(value, is_list=isinstance(field.default, tuple)), field.type)
        except msgspec.ValidationError as error:
            raise RecipeError(
                f"{name} cannot be {value!r}; it takes {_describe(msgspec.inspect.type_info(field.type))}"
            ) from error
    try:
        return msgspec.convert(data, Recipe)
    except msgspec.ValidationError as error:
        raise RecipeError(f"recipe {recipe.name}: {error}") from error


def read_recipe(path: Path) -> Recipe:
    """Read a TOML file: a ``base`` recipe, an optional ``name``, and the settings that differ from the base."""
    try:
        if path.stat().st_size > _MAX_FILE_BYTES:
            raise RecipeError("larger than the limit of 1 MiB for a recipe")
        data = tomllib.loads(path.read_text(encoding="utf-8-sig"))
        base, name = str(data.pop("base", "")).strip().lower(), str(data.pop("name", "") or path.stem)
        if base not in BUILT_IN:
            raise RecipeError(f"its first line must set base to one of {', '.join(BUILT_IN)}; got {base!r}")
        settings: dict[str, object] = {}
        for key, value in data.items():
            settings |= {f"{key}.{k}": v for k, v in value.items()} if isinstance(value, dict) else {key: value}
        return override(msgspec.structs.replace(BUILT_IN[base], name=name), settings)
    except OSError as error:
        raise RecipeError(f"{path}: cannot be read: {error.strerror}") from error
    except UnicodeError as error:
        raise RecipeError(f"{path}: not UTF-8 text; save it as UTF-8") from error
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise RecipeError(f"{path}: not valid TOML: {error}") from error
    except RecipeError as error:
        raise RecipeError(f"{path}: {error}") from error


def _describe(kind: msgspec.inspect.Type) -> str:
    match kind:
        case msgspec.inspect.UnionType(types=kinds):
            return " or ".join(map(_describe, kinds))
        case msgspec.inspect.VarTupleType(item_type=item):
            return f"a list, joined with +, of {_describe(item)}"
        case msgspec.inspect.LiteralType(values=values):
            return ", ".join(map(str, values))
        case msgspec.inspect.StrType():
            return "names"
        case msgspec.inspect.IntType():
            return f"a whole number from {kind.ge} to {kind.le}"
        case msgspec.inspect.FloatType():
            return f"a number {f'from {kind.ge:g}' if kind.gt is None else 'above 0, up'} to {kind.le:g}"
    return "true or false"


def _plain(value: Any, *, is_list: bool) -> object:
    if hasattr(value, "tolist"):  # NumPy scalars and arrays
        value = value.tolist()
    if is_list:
        if isinstance(value, str):
            value = re.findall(r"[^\s,+\[\]'\"]+", value)
        items = value if isinstance(value, list | tuple | set | range) else [value]
        return [_plain(item, is_list=False) for item in items]
    if not isinstance(value, str):
        return value
    text = value.strip().lower()
    try:
        return msgspec.json.decode(re.sub(r"^(-?)\.", r"\g<1>0.", text))
    except (msgspec.DecodeError, UnicodeError):
        return text
