"""Turn a command's options into settings, and start Snakemake on them."""

import hashlib
import json
import os
import sys
from itertools import product
from pathlib import Path
from typing import Any, NoReturn

import yaml

from neurokan.config.bundle import with_bundles_settings
from neurokan.config.folders import with_absolute_paths
from neurokan.config.resolve import Config, resolve
from neurokan.errors import InputError
from neurokan.files import write_text

_PACKAGE = Path(__file__).resolve().parents[1]
# A wheel holds the workflow inside the package; in a checkout it lies beside src/.
_ROOT = _PACKAGE / "_workflow" if (_PACKAGE / "_workflow").is_dir() else _PACKAGE.parents[1]


def run_stage(
    stage: str, configs: list[str], options: Config, sets: list[str], passed: list[str]
) -> NoReturn:
    """Become Snakemake, so that signals and the exit status are its own."""
    try:
        config = resolve(*map(_read_config, configs), options, *map(_assignment, sets))
        _beat_experiments(config, sets)
        if not config["images"] and not config["phantom"]["subjects_per_class"]:
            raise InputError("No scans are given. Name them with --images, or try `neurokan demo` first.")
        config = with_absolute_paths(config)
        _check_passed(passed)
        with_bundles_settings(config)  # a wrong bundle is refused before anything is written
        text = json.dumps(config, indent=2)
        # Named by content, so that a second command cannot change the settings under a running one.
        config_file = Path(
            config["out"], "work", "settings", f"{hashlib.sha256(text.encode()).hexdigest()[:12]}.json"
        )
        write_text(config_file, text)
    except (InputError, OSError) as error:
        print(error, file=sys.stderr)
        sys.exit(2)
    command = [
        sys.executable,
        "-m",
        "snakemake",
        *[stage] * (stage != "run"),
    ]  # so that `run` can name targets
    command += ["--snakefile", str(_ROOT / "Snakefile"), "--directory", config["out"]]
    command += ["--configfile", str(config_file), "--replace-workflow-config"]
    if any(config["slurm"].values()):
        command += ["--profile", str(_ROOT / "profiles/slurm")]
    elif not any(option.startswith(("--profile", "--workflow-profile")) for option in passed):
        command += ["--cores", "all"]
    os.execv(sys.executable, [*command, *passed])


def _check_passed(passed: list[str]) -> None:
    """Snakemake would answer a mistake with pages of usage."""

    def refuse(message: str) -> NoReturn:
        raise InputError(f"After `--`, for Snakemake: {message}. See `snakemake --help`.")

    if passed:
        from snakemake.cli import get_argument_parser

        parser = get_argument_parser()
        parser.error = refuse
        parser.parse_args(passed)


def _beat_experiments(config: Config, sets: list[str]) -> None:
    """`--set training.epochs=2` holds for every experiment, unless another `--set` is for that one."""
    layers = list(map(_assignment, sets))
    direct = resolve(*layers)["experiments"]
    for layer, (name, own) in product(layers, config["experiments"].items()):
        for section in layer.keys() & (own or {}).keys():
            keys = layer[section] if isinstance(layer[section], dict) else yaml.safe_load(layer[section])
            for key in keys.keys() - (direct.get(name) or {}).get(section, {}).keys():
                own[section].pop(key, None)


def _read_config(name: str) -> Config:
    overlays = {path.stem: path for path in (_ROOT / "config").glob("*.yaml") if path.stem != "config"}
    path = Path(name) if Path(name).is_file() else overlays.get(name)
    if not path:
        raise InputError(f"--config {name} is neither a file nor a shipped overlay ({', '.join(overlays)}).")
    try:
        content = yaml.safe_load(path.read_bytes()) or {}
    except yaml.YAMLError as error:
        raise InputError(f"{path} is not valid YAML: {error}") from error
    if not isinstance(content, dict):
        raise InputError(f"{path} must hold settings as `key: value` lines.")
    return content


def _assignment(text: str) -> Config:
    dotted, equals, value = text.partition("=")
    if not equals:
        raise InputError(f"--set {text} needs the form KEY=VALUE, such as training.epochs=20.")
    layer: Any = value
    for key in reversed(dotted.split(".")):
        layer = {key: layer}
    return layer
