"""The settings that a model bundle dictates. The Snakefile calls this, so it imports nothing heavy."""

from pathlib import Path
from typing import Any

from neurokan.config.folders import CARD, FORMAT_VERSION
from neurokan.config.resolve import Config, resolve
from neurokan.errors import InputError
from neurokan.files import read_json

PREPROCESSING = ("engine", "extractor", "correct_bias")  # the settings that a card holds
PREDICTING = "work/predicting"  # marks an output folder


def with_bundles_settings(config: Config) -> Config:
    """New scans get the preprocessing, label rules and task of the training, whatever else was set."""
    out, folder = Path(config["out"]), config["predict"]["model"]
    if (out / PREDICTING).exists() and not folder:
        raise InputError(f"{out} holds predictions, which a study would overwrite. Choose another `out`.")
    if not folder:
        return config
    if not (out / PREDICTING).exists() and any(
        (out / name).exists() for name in ("cohort", "pages", "report.html")
    ):
        raise InputError(
            f"{out} holds a study or other pages, which predicting would overwrite. Choose another `out`."
        )
    card = read_card(Path(folder))
    try:
        preprocess = {name: card["preprocessing"][name] for name in PREPROCESSING}
        # The user may add their own names for the model's classes.
        added = {
            label: of for label, of in config["tasks"].get(card["task"], {}).items() if of in card["classes"]
        }
        tasks: Config = {name: {} for name in config["tasks"]}
        tasks |= {card["task"]: added | card["class_of"]}
        return resolve(config, {"preprocess": preprocess, "cohort": card["cohort"], "tasks": tasks})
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
