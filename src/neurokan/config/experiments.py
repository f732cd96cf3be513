"""Each experiment's full settings. The Snakefile calls this, so it imports nothing heavy."""

from typing import Any

MAIN = "mpf-kansc"
BASELINES = ("linear", "covariates")
# These make the folds and the training cache, which all experiments share.
SHARED = (
    "folds",
    "validation_share",
    "splits",
    "leave_out",
    "repeats",
    "shuffle_labels",
    "voxel_mm",
    "scaling",
)


def experiments(config: dict[str, Any]) -> dict[str, dict[str, Any]]:
    """The main model first, then those that are switched on, each with `network`, `model` and `training`."""
    return {
        name: {
            "network": own.get("network", MAIN),
            "folder": own.get("folder"),
            **{section: config[section] | own.get(section, {}) for section in ("model", "training")},
        }
        for name, own in {MAIN: {}, **config["experiments"]}.items()
        if own is not None
    }
