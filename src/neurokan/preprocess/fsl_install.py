"""Where FSL's files are. The Snakefile calls this, so it imports nothing heavy."""

import os
from pathlib import Path

TEMPLATE = "data/standard/MNI152_T1_1mm_brain.nii.gz"


def installed_fsl() -> Path | None:
    return Path(os.environ["FSLDIR"]).absolute() if os.environ.get("FSLDIR") else None
