"""The outside tools that the settings ask for, checked before any job starts."""

import os
import shutil
from importlib.util import find_spec

from neurokan.preprocess.fsl_install import TEMPLATE, installed_fsl

_FSL_PROGRAMS = ("robustfov", "fslreorient2std", "flirt", "fast")
_GET_FSL = (
    "Install FSL (https://fsl.fmrib.ox.ac.uk, free for non-commercial use) and set FSLDIR, or let Snakemake "
    "fetch it with --use-conda. The engine `builtin` needs no FSL."
)


def fsl_version() -> str | None:
    file = (folder := installed_fsl()) and folder / "etc/fslversion"
    return file.read_text().strip() if file and file.exists() else None


def missing_tools(engine: str, extractor: str, in_conda: bool) -> list[str]:
    problems = []
    if engine == "fsl" and (folder := installed_fsl()):
        missing = [f"bin/{name}" for name in _FSL_PROGRAMS if not os.access(folder / "bin" / name, os.X_OK)]
        missing += [TEMPLATE] * (not (folder / TEMPLATE).exists())
        if missing:
            problems.append(f"FSLDIR is {folder}, which lacks {', '.join(missing)}. {_GET_FSL}")
        elif not (shutil.which("bc") or shutil.which("bc", path=folder / "bin")):
            problems.append(
                "FSL's scripts need the program bc. Install it with your system's package manager."
            )
    elif engine == "fsl" and not in_conda:
        problems.append(f"The engine `fsl` needs FSL, and FSLDIR is not set. {_GET_FSL}")
    if engine != "none" and extractor == "hd-bet" and not in_conda and not find_spec("HD_BET"):
        problems.append(
            "The extractor `hd-bet` is not installed. Run `pip install hd-bet`, or use "
            "--set preprocess.extractor=deepbet."
        )
    return problems
