"""The ICBM152 2009a symmetric brain in FSL's MNI152 space, and the grid of the cached volumes."""

from functools import cache
from importlib.metadata import distribution
from pathlib import Path

import nibabel as nib
import numpy as np

from neurokan.space.volume import Grid, Volume, load_volume

# The paper's 160×192×160 voxels of 1 mm, placed so that no brain or atlas voxel is lost.
CROP = Grid((160, 192, 160), nib.affines.from_matvec(np.eye(3), [-80, -113, -72]))

# Where FSL 6.0.0's FLIRT puts this template on FSL's own. The scaling is left out: it reflects their masks.
_TO_FSL = nib.affines.from_matvec(
    np.array([[1.0, -0.0067, 0.0001], [0.0067, 0.9999, -0.0074], [-0.0001, 0.0074, 1.0]]), [0.46, 0.33, 0.46]
)


def packaged_file(package: str, path: str) -> Path:
    """A data file of an installed package, found without the seconds that importing it would take."""
    return Path(str(distribution(package).locate_file(path)))


@cache
def template() -> Volume:
    """The T1 image, brain only, from 0 to 1."""
    name = "nilearn/datasets/data/mni_icbm152_t1_tal_nlin_sym_09a_converted.nii.gz"
    volume = load_volume(packaged_file("nilearn", name))
    return Volume((volume.data / volume.data.max()).astype(np.float32), _TO_FSL @ volume.affine)


@cache
def cropped_template() -> Volume:
    return template().resampled(CROP, order=0)
