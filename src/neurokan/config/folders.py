"""Check where a study reads and writes. The Snakefile calls this, so it imports nothing heavy."""

from pathlib import Path
from typing import Any

from neurokan.errors import InputError

_NO_DATA = """\
No scans are set. Fill in `images` in config/config.yaml: an ADNI download, a folder of scans,
or a table with the columns subject, image and label. To try neurokan on synthetic scans first, run
`make demo`, or add `--configfile config/demo.yaml` to this command."""
_WRITTEN = "cohort logs preprocessed runs work metrics.tsv regions.tsv splits.tsv"


def with_absolute_paths(config: dict[str, Any]) -> dict[str, Any]:
    """Resolve the study's paths from the current folder, and refuse any that would put inputs at risk."""
    if not config["images"] and not config["phantom"]["subjects_per_class"]:
        raise InputError(_NO_DATA)
    paths = {key: Path(config[key]).expanduser().absolute() for key in ("images", "clinical") if config[key]}
    out = Path(config["out"]).expanduser().resolve()
    if out.is_file():
        raise InputError(f"The output folder {out} is a file. Choose another `out`.")
    for key, path in paths.items():
        if not path.exists():
            raise InputError(f"`{key}` names {path}, which does not exist. Check the path.")
        if out.is_relative_to(path.resolve()):
            raise InputError(
                f"The output folder {out} is inside the input folder {path}. Choose one outside."
            )
        refuse_if_written(path, out)
    return config | {key: str(path) for key, path in paths.items()} | {"out": str(out)}


def refuse_if_written(source: Path, out: Path) -> None:
    real = source.resolve()
    if any(real.is_relative_to(out / name) for name in _WRITTEN.split()):
        raise InputError(f"The input {source} is where this run writes. Choose another `out`.")
