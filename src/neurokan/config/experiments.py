"""Each experiment's full settings. The Snakefile calls this, so it imports nothing heavy."""

from typing import Any

MPF_KANSC, KARNET = "mpf-kansc", "karnet"
BASELINES = ("linear", "covariates", "nearest")
SECTIONS = ("model", "karnet", "training")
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


def experiments(config: dict[str, Any], slices: bool = False) -> dict[str, dict[str, Any]]:
    """The main model first, then the others that can run on a cohort of volumes, or of `slices`.

    Each has a `network`, its sections of settings in full, and whether it sees `slices`.
    """
    main = KARNET if slices else MPF_KANSC
    given = config["experiments"] | {main: config["experiments"].get(main) or {}}
    if slices and config["slices"]["split"] == "image":
        # The first shows the size of the leak; the second would be tested on its own training rows.
        given |= {"nearest": {"network": "nearest"}, "covariates": None}
    found = {}
    for name, own in ({main: None} | given).items():
        if own is None or ("of" in own and given.get(own["of"]) is None):
            continue
        # Settings that only one network has name that network.
        implied = KARNET if "karnet" in own or name == KARNET else MPF_KANSC if "model" in own else main
        network = own.get("network") or own.get("of") or implied
        if network == (MPF_KANSC if slices else "nearest"):
            continue
        layers = [config, given.get(own.get("of")) or {}, own]
        sections = {
            section: {key: value for layer in layers for key, value in layer.get(section, {}).items()}
            for section in SECTIONS
        }
        sees_slices = network != "covariates" and (slices or network == KARNET)
        for key, value in config["recipes"]["slices" if sees_slices else "volumes"].items():
            if sections["training"][key] is None:
                sections["training"][key] = value
        found[name] = {"network": network, "folder": own.get("folder"), "slices": sees_slices, **sections}
    return found
