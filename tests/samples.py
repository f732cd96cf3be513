"""Small synthetic inputs that several test files use."""

from pathlib import Path

import nibabel as nib
import numpy as np
import pandas as pd
from PIL import Image
from scipy import ndimage

from neurokan.space.atlas import aal3
from neurokan.space.template import cropped_template
from neurokan.space.volume import Volume, save_volume

ROOT = Path(__file__).parents[1]
HOSTILE = "<script>alert(1)</script> $(touch x) {y}"
LESION = {"Precuneus_R": 72}


def registered_volume(seed, patient, voxel_mm=6):
    """The template with noise; a patient's right precuneus is dark."""
    brain = cropped_template()
    lesion = aal3().labels.resampled(brain.grid, order=0).data == LESION["Precuneus_R"]
    coarse = brain.with_data(brain.data * (1 - 0.9 * patient * lesion)).coarsened(voxel_mm)
    noise = np.random.default_rng(seed).normal(1, 0.03, coarse.data.shape)
    return Volume((coarse.data * noise).astype(np.float32), coarse.affine, synthetic=True)


def write_registered_study(folder, per_class):
    rows = []
    for number in range(2 * per_class):
        rows.append(
            {"subject": f"{number:03d}", "image": f"{number}.nii.gz", "label": ["CN", "AD"][number % 2]}
        )
        save_volume(folder / rows[-1]["image"], registered_volume(number, number % 2))
    pd.DataFrame(rows).to_csv(folder / "table.csv", index=False)
    return folder / "table.csv"


def brain_slices(seed, patient, count=6):
    """Neighbouring slices of one synthetic brain, from 0 to 1. A patient's middle is dark."""
    folds = ndimage.gaussian_filter(np.random.default_rng(seed).normal(size=(count + 16, 96, 80)), (2, 2, 2))
    radius = np.hypot(*np.ogrid[-1:1:96j, -1:1:80j])
    tissue = np.clip(0.6 + 0.15 * folds[8:-8] / folds.std(), 0.1, 1)
    return tissue * (radius < 0.9) * np.where(radius < 0.15 + 0.2 * patient, 0.1, 1)


def write_slices(folder, name, per_class=6, labels=("Non Demented", "mild_dementia")):
    """`name` makes a path from a label, a subject's number and a slice's. Returns each path's subject."""
    subjects = {}
    for number in range(per_class * len(labels)):
        for at, pixels in enumerate(brain_slices(number, number % len(labels))):
            subjects[path := name(labels[number % len(labels)], number, at)] = number
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            Image.fromarray(np.uint8(255 * pixels)).save(folder / path)
    return subjects


def nameless(label, number, at):
    return f"data/{'train' if at else 'Test'}/{label}/{(number * 6 + at) * 37 % 1009}.jpg"


def mean_distance_mm(first, second):
    """Between two matrices into MNI space, over the template's brain."""
    points = cropped_template().world_points()[::100]
    return np.linalg.norm(
        nib.affines.apply_affine(first @ np.linalg.inv(second), points) - points, axis=1
    ).mean()


def dice(first, second):
    return 2 * (first & second).sum() / (first.sum() + second.sum())


def in_another_axis_order(volume):
    image = nib.Nifti1Image(volume.data.astype(np.float32), volume.affine)
    image = image.as_reoriented(np.array([[2, -1], [0, 1], [1, 1]]))
    return Volume(image.get_fdata(dtype=np.float32), image.affine)


def left_is_darker(volume):
    """For a cached volume of a head whose left putamen is gone."""
    labels = aal3().labels.placed_on(volume.grid).data
    return volume.data[labels == 77].mean() < 0.7 * volume.data[labels == 78].mean()
