"""Merge and check settings before any job starts.

The Snakefile calls this on a host that holds only Snakemake, so it reads the generated schema and
imports nothing that Snakemake does not bring.
"""

import json
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from difflib import get_close_matches
from pathlib import Path
from typing import Any

import jsonschema
import yaml

from neurokan.config.experiments import BASELINES, KARNET, MPF_KANSC, SECTIONS, SHARED
from neurokan.errors import InputError
from neurokan.files import read_json

SCHEMA_FILE = Path(__file__).with_name("schema.json")

_PLAIN = ("network", "folder", "of")

Config = dict[str, Any]


def resolve(*layers: Mapping[str, Any]) -> Config:
    """The defaults with each layer merged over them in turn, checked against the schema."""
    schema = read_json(SCHEMA_FILE)
    known = dict(leaves(schema))
    config: Config = schema["default"]
    for layer in layers:
        config = _merged(config, _typed(layer, schema, "", known))
    _validate(config, schema, "")
    for name, own in config["experiments"].items():
        config["experiments"][name] = own and _experiment(name, own, config, schema, known)
    for kind, recipe in config["recipes"].items():
        config["recipes"][kind] = _recipe(kind, recipe, config, schema, known)
    for task in config["transfer"]:
        if unknown := {task, config["transfer"][task] or task} - {*config["tasks"], "labels"}:
            raise InputError(f"Setting transfer: there is no task {min(unknown)}.")
        chain = [task]
        while source := config["transfer"].get(chain[-1]):
            if source in chain:
                raise InputError(
                    f"Setting transfer: {' starts from '.join([*chain, source])}. Break that circle."
                )
            chain.append(source)
    return config


def _validate(config: Config, schema: Config, prefix: str) -> None:
    if error := jsonschema.exceptions.best_match(jsonschema.Draft202012Validator(schema).iter_errors(config)):
        cause = (error.context or [error])[0]  # of a setting that may be null, the other option's
        raise InputError(f"Setting {prefix}{'.'.join(map(str, error.absolute_path))}: {cause.message}.")


def _recipe(kind: str, own: Config, config: Config, schema: Config, known: Config) -> Config:
    usual = schema["default"]["recipes"][kind]
    if unknown := own.keys() - usual.keys():
        raise InputError(f"There is no setting recipes.{kind}.{min(unknown)}. Use {', '.join(usual)}.")
    overrides = _typed({"training": own}, schema, "", known)
    _validate(_merged(config, overrides), schema, f"recipes.{kind}, as ")
    return usual | {key: value for key, value in overrides["training"].items() if value is not None}


def _experiment(name: str, own: Config, config: Config, schema: Config, known: Config) -> Config:
    """Its overrides, checked like the settings that they replace."""
    prefix, plain = f"experiments.{name}.", {key: str(own[key]) for key in _PLAIN if own.get(key)}
    if name == MPF_KANSC:
        raise InputError(f"The experiment {name} is the main model. Set `model` and `training` themselves.")
    if unknown := own.keys() - {*_PLAIN, *SECTIONS}:
        raise InputError(f"There is no setting {prefix}{min(unknown)}. Use network, {', '.join(SECTIONS)}.")
    overrides = _typed({key: own[key] for key in SECTIONS if key in own}, schema, "", known)
    _validate(_merged(config, overrides), schema, prefix)
    shared = [f"training.{key}" for key in overrides.get("training", {}) if key in SHARED]
    if shared := shared + ["karnet.weights"] * ("weights" in overrides.get("karnet", {})):
        raise InputError(f"Setting {prefix}{shared[0]}: all experiments share it; use `{shared[0]}`.")
    network = plain.get("network", KARNET)
    if network not in (MPF_KANSC, KARNET, *BASELINES) and not re.fullmatch(r"\w+([.:]\w+)+", network):
        raise InputError(f"Setting {prefix}network: {network!r} is neither built in nor module:Class.")
    if name == KARNET and (network != KARNET or "of" in plain):
        raise InputError(f"The experiment {KARNET} is KARNet itself. Give yours another name.")
    if plain.get("of", KARNET) not in (MPF_KANSC, KARNET):
        raise InputError(f"Setting {prefix}of: write {MPF_KANSC} or {KARNET}.")
    return plain | overrides


def leaves(schema: Config, prefix: str = "") -> Iterator[tuple[str, Config]]:
    """Every setting's dotted name, with its part of the schema."""
    for key, part in schema["properties"].items():
        if "properties" in part:
            yield from leaves(part, f"{prefix}{key}.")
        else:
            yield prefix + key, part


def _merged(base: Config, layer: Config) -> Config:
    """Mappings merge, but a task is replaced whole: merged, its classes could change order."""
    merged = base | layer
    for key, value in layer.items():
        if isinstance(base.get(key), dict) and isinstance(value, dict):
            merged[key] = base[key] | value if key == "tasks" else _merged(base[key], value)
    return merged


def _typed(value: Any, schema: Config, name: str, known: Config) -> Any:
    """Give a value the type that its setting wants: `--set` gives text, and YAML reads `1e-3` as text."""
    options = schema.get("anyOf", [schema])
    types = {option.get("type") for option in options}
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
        if not (part := options[0].get("properties", {}).get(key, options[0]["additionalProperties"])):
            raise InputError(_unknown(dotted, known))
        typed[str(key)] = item if part is True else _typed(item, part, f"{dotted}.", known)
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
