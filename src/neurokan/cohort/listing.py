"""The files under an input folder. The Snakefile calls this too, so it imports nothing heavy."""

import os
from pathlib import Path

from neurokan.errors import InputError

NIFTI_SUFFIXES = (".nii.gz", ".nii")


def is_nifti(path: Path) -> bool:
    return path.name.lower().endswith(NIFTI_SUFFIXES)


def is_visible(name: str) -> bool:
    return not name.startswith(".") and name != "__MACOSX"


def images_root(images: Path) -> Path:
    """The folder that the cohort's `image` paths start from."""
    return images if images.is_dir() else images.parent


def list_files(root: Path) -> list[Path]:
    """Visible files, relative to `root`, in a fixed order. A linked folder is followed once."""

    def refuse(error: OSError) -> None:
        raise InputError(f"{error.filename} cannot be listed ({error.strerror}). Fix that, or move it out.")

    found: list[Path] = []
    seen = set()
    for folder, subfolders, names in os.walk(root, followlinks=True, onerror=refuse):
        real = os.path.realpath(folder)
        subfolders[:] = [] if real in seen else sorted(filter(is_visible, subfolders))
        if real not in seen:
            relative = Path(folder).relative_to(root)
            found += [relative / name for name in sorted(filter(is_visible, names))]
        seen.add(real)
    return found
