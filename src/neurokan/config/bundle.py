"""The settings that a model bundle dictates. The Snakefile calls this, so it imports nothing heavy."""

from pathlib import Path
from typing import Any

from neurokan.config.folders import CARD, FORMAT_VERSION
from neurokan.config.resolve import Config, resolve
from neurokan.errors import InputError
from neurokan.files import read_json


def with_bundles_settings(config: Config) -> Config:
    """New scans get the preprocessing and the task of the training, whatever else was set."""
    if not (folder := config["predict"]["model"]):
        return config
    if Path(config["out"], "runs").exists():
        raise InputError(
            f"{config['out']} holds a study, which predicting would overwrite. Choose another `out`."
        )
    card = read_card(Path(folder))
    try:
        preprocess = {name: card["preprocessing"][name] for name in ("engine", "extractor")}
        tasks = {name: {} for name in config["tasks"]} | {card["task"]: card["class_of"]}
        return resolve(config, {"preprocess": preprocess, "tasks": tasks})
    except (KeyError, TypeError) as error:
        raise InputError(f"{Path(folder, CARD)} is damaged, at {error}. Copy the bundle again.") from error


def read_card(folder: Path) -> Any:
    if not (folder / CARD).is_file():
        inside = sorted(
            card.parent for pattern in ("*", "models/*") for card in folder.glob(f"{pattern}/{CARD}")
        )
        advice = " or ".join(map(str, inside)) or "a study's folder models/TASK"
        raise InputError(f"{folder} is no model bundle: it has no {CARD}. Name {advice}.")
    try:
        version = (card := read_json(folder / CARD))["format_version"]
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(f"{folder / CARD} is damaged. Copy the bundle again.") from error
    if version != FORMAT_VERSION:
        raise InputError(f"{folder} has bundle format {version}, from a later release. Upgrade neurokan.")
    return card
