"""Check where a study reads and writes. The Snakefile calls this, so it imports nothing heavy."""

import copy
import re
from pathlib import Path
from typing import Any

from neurokan.errors import InputError

CARD, FORMAT_VERSION = "card.json", 1  # of a model bundle
_NO_DATA = """\
No scans are set. Fill in `images` in config/config.yaml: an ADNI download, a folder of scans,
or a table with the columns subject, image and label. To try neurokan on synthetic scans first, run
`make demo`, or add `--configfile config/demo.yaml` to this command."""
_INPUTS = (
    "images",
    "clinical",
    "preprocess.hd_bet_weights",
    "karnet.weights",
    "qc.overrules",
    "explain.atlas",
    "explain.atlas_names",
    "predict.model",
    "training.splits",
)
WRITTEN = (
    *("cohort", "logs", "preprocessed", "runs", "work", "report-files", "pages"),
    *("breakdowns.tsv", "differences.tsv", "metrics.tsv", "regions.tsv", "splits.tsv", "slice_metrics.tsv"),
    *("laterality.tsv", "correlations.tsv", "predictions.tsv"),
)


def with_absolute_paths(config: dict[str, Any]) -> dict[str, Any]:
    """Resolve the study's paths from the current folder, and refuse any that would put inputs at risk."""
    if not config["images"] and not config["phantom"]["subjects_per_class"]:
        raise InputError(_NO_DATA)
    out = Path(config["out"]).expanduser().resolve()
    if out.is_file():
        raise InputError(f"The output folder {out} is a file. Choose another `out`.")
    config = copy.deepcopy(config) | {"out": str(out)}
    for setting in _INPUTS:
        section, _, key = setting.rpartition(".")
        holder = config[section] if section else config
        if not holder[key]:
            continue
        path = Path(holder[key]).expanduser().absolute()
        if not path.exists():
            raise InputError(f"`{setting}` names {path}, which does not exist. Check the path.")
        if out.is_relative_to(path.resolve()):
            raise InputError(
                f"The output folder {out} is inside the input folder {path}. Choose one outside."
            )
        refuse_if_written(path, out)
        holder[key] = str(path)
    for own in filter(None, config["experiments"].values()):
        top = re.split("[.:]", own.get("network", ""))
        folder = Path(own.get("folder", "")).expanduser().absolute()
        if len(top) > 1 and ((folder / top[0]).is_dir() or (folder / f"{top[0]}.py").is_file()):
            own["folder"] = str(folder)
    return config


def refuse_if_written(source: Path, out: Path) -> None:
    real = source.resolve()
    if any(real.is_relative_to(out / name) for name in WRITTEN):
        raise InputError(f"The input {source} is where this run writes. Move it, or choose another `out`.")
