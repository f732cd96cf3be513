"""Merge and check settings before any job starts.

The Snakefile calls this on a host that holds only Snakemake, so it reads the generated schema and
imports nothing that Snakemake does not bring.
"""

import json
from collections.abc import Iterator, Mapping
from contextlib import suppress
from difflib import get_close_matches
from pathlib import Path
from typing import Any

import jsonschema
import yaml

from neurokan.errors import InputError
from neurokan.files import read_json

SCHEMA_FILE = Path(__file__).with_name("schema.json")

Config = dict[str, Any]


def resolve(*layers: Mapping[str, Any]) -> Config:
    """The defaults with each layer merged over them in turn, checked against the schema."""
    schema = read_json(SCHEMA_FILE)
    known = dict(leaves(schema))
    config: Config = schema["default"]
    for layer in layers:
        config = _merged(config, _typed(layer, schema, "", known))
    if error := jsonschema.exceptions.best_match(jsonschema.Draft202012Validator(schema).iter_errors(config)):
        raise InputError(f"Setting {'.'.join(map(str, error.absolute_path))}: {error.message}.")
    return config


def leaves(schema: Config, prefix: str = "") -> Iterator[tuple[str, Config]]:
    """Every setting's dotted name, with its part of the schema."""
    for key, part in schema["properties"].items():
        if "properties" in part:
            yield from leaves(part, f"{prefix}{key}.")
        else:
            yield prefix + key, part


def _merged(base: Config, layer: Config) -> Config:
    """Sections merge, but a task is replaced whole: merged, its classes could change order."""
    sections = [key for key in layer if isinstance(base[key], dict) and isinstance(layer[key], dict)]
    return base | layer | {key: base[key] | layer[key] for key in sections}


def _typed(value: Any, schema: Config, name: str, known: Config) -> Any:
    """Give a value the type that its setting wants: `--set` gives text, and YAML reads `1e-3` as text."""
    types = {option.get("type") for option in schema.get("anyOf", [schema])}
    if isinstance(value, str) and ("string" not in types or (value == "null" and "null" in types)):
        value = _parsed(value)
    if "string" in types and type(value) in (int, float):
        return str(value)
    if "integer" in types and isinstance(value, float) and value.is_integer():
        return int(value)
    if "object" not in types or not isinstance(value, Mapping):
        return value
    typed = {}
    for key, item in value.items():
        dotted = f"{name}{key}"
        if isinstance(key, bool):
            raise InputError(
                f"Setting {dotted}: YAML reads yes, no, true and false as flags. Quote the name."
            )
        if not (part := schema.get("properties", {}).get(key, schema["additionalProperties"])):
            raise InputError(_unknown(dotted, known))
        typed[str(key)] = _typed(item, part, f"{dotted}.", known)
    return typed


def _parsed(text: str) -> Any:
    """Text that is neither JSON nor YAML stays text, for the schema to refuse."""
    for parse in (json.loads, yaml.safe_load):
        with suppress(ValueError, yaml.YAMLError):
            return parse(text)
    return text


def _unknown(name: str, known: Config) -> str:
    # `epochs` alone is nearest to `training.epochs`, and `trainig` to the section.
    spellings = {part: part for dotted in known for part in dotted.split(".")[:-1]}
    spellings |= {
        spelling: dotted for dotted in reversed(known) for spelling in (dotted, dotted.split(".")[-1])
    }
    (nearest,) = get_close_matches(name, spellings, n=1, cutoff=0)
    return f"There is no setting {name}. Did you mean {spellings[nearest]}?"
