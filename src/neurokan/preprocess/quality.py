"""Scores that tell a brain in MNI space from anything else, and a picture to check them by."""

from pathlib import Path

import numpy as np
from PIL import Image
from scipy import ndimage

from neurokan.errors import ScanError
from neurokan.files import atomic
from neurokan.space.template import CROP, cropped_template, template
from neurokan.space.volume import Array, Volume

MIN_DICE = 0.90
MIN_CORRELATION = 0.30
MAX_CUT_CM2 = 20  # the brainstem and a grazed pole stay well below this

Scores = dict[str, float]


def extracted_scores(volume: Volume, mask: Volume) -> Scores:
    """For the built-in engine: `volume` is on the crop's grid, `mask` on the scan's."""
    reference = cropped_template().data
    brain, template_brain = volume.data > 0, reference > 0
    both = brain & template_brain
    face_cm2 = mask.grid.voxel_ml / (mask.grid.voxel_mm / 10)
    return {
        "brain_ml": float(mask.data.sum() * mask.grid.voxel_ml),
        "cut_cm2": float(
            max(mask.data.take(end, axis).sum() * face_cm2[axis] for axis in range(3) for end in (0, -1))
        ),
        "dice": float(2 * both.sum() / (brain.sum() + template_brain.sum())),
        "correlation": _correlation(volume.data[both], reference[both]),
    }


def registered_scores(volume: Volume) -> Scores:
    """For volumes taken as they are: likeness to the template's brain and its rim, within their view."""
    reference = template().coarsened(4)
    near = ndimage.binary_dilation(reference.data > 0)
    points = reference.with_data(near).world_points()
    seen = volume.grid.contains(points)
    return {"correlation": _correlation(volume.coarsened(4).at(points[seen]), reference.data[near][seen])}


def judge(scores: Scores) -> None:
    if scores.get("cut_cm2", 0) > MAX_CUT_CM2:
        raise ScanError(f"the field of view cuts through the brain ({scores['cut_cm2']:.0f} cm² at its edge)")
    if scores.get("dice", 1) < MIN_DICE:
        raise ScanError(f"the brain's outline does not fit the template (Dice {scores['dice']:.2f})")
    if scores["correlation"] < MIN_CORRELATION:
        raise ScanError(
            f"the image does not resemble a T1 brain in MNI space (r = {scores['correlation']:.2f})"
        )


def _correlation(first: Array, second: Array) -> float:
    if len(first) < 2 or not first.std() or not second.std():
        return 0.0
    return float(np.corrcoef(first, second)[0, 1])


def save_picture(path: Path, volume: Volume) -> None:
    """Three slices with the template's outline. Nothing far outside it is drawn, so no face shows."""
    reference = cropped_template()
    panels = []
    for axis, index in enumerate((86, 95, 75)):
        plane = reference.cropped(
            tuple(slice(index, index + 1) if a == axis else slice(None) for a in range(3))
        )
        inside = ndimage.binary_fill_holes(plane.data.squeeze() > 0)
        values = volume.resampled(plane.grid).data.squeeze() * ndimage.binary_dilation(inside, iterations=8)
        grey = np.clip(values / (np.percentile(values, 99.5) or 1), 0, 1) * 235
        colour = np.repeat(grey[..., None], 3, axis=2).astype(np.uint8)
        colour[inside & ~ndimage.binary_erosion(inside)] = (255, 150, 40)
        spare = (max(CROP.shape) - colour.shape[1]) // 2
        panels.append(np.pad(np.rot90(colour), [(spare, spare), (0, 0), (0, 0)]))
    with atomic(path) as scratch:
        Image.fromarray(np.hstack(panels)).save(scratch, quality=80, subsampling=0)
