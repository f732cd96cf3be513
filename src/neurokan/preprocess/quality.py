"""Scores that tell a well registered brain from anything else, and the limits on them."""

from collections.abc import Iterator

import numpy as np
from scipy import ndimage

from neurokan.space.template import cropped_template, template
from neurokan.space.volume import Array, Volume

MIN_DICE = 0.90
MIN_CORRELATION = 0.30
MAX_CUT_CM2 = 20  # the brainstem and a grazed pole stay well below this
MAX_TILT_DEGREES = 70
MAX_STRETCH = 1.6

Scores = dict[str, float]


def extracted_scores(volume: Volume, to_template: Array) -> Scores:
    """For a brain that an engine put on the crop's grid."""
    reference = cropped_template().data
    brain, template_brain = volume.data > 0, reference > 0
    both = brain & template_brain
    left, scales, right = np.linalg.svd(to_template[:3, :3])
    turn = left @ right
    # A mirror image counts as turned all the way.
    cosine = (np.trace(turn) - 1) / 2 if np.linalg.det(turn) > 0 else -1
    return {
        "dice": float(2 * both.sum() / (brain.sum() + template_brain.sum())),
        "correlation": correlation(volume.data[both], reference[both]),
        "tilt_degrees": float(np.degrees(np.arccos(np.clip(cosine, -1, 1)))),
        "stretch": float(max(scales[0], 1 / scales[-1])),
    }


def registered_scores(volume: Volume) -> Scores:
    """For volumes taken as they are: likeness to the template's brain and its rim, within their view."""
    reference = template().coarsened(4)
    near = ndimage.binary_dilation(reference.data > 0)
    points = reference.with_data(near).world_points()
    seen = volume.grid.contains(points)
    return {"correlation": correlation(volume.coarsened(4).at(points[seen]), reference.data[near][seen])}


def faults(scores: Scores) -> Iterator[str]:
    if (cut := scores.get("cut_cm2", 0)) > MAX_CUT_CM2:
        yield f"the field of view cuts through the brain ({cut:.0f} cm² at its edge)"
    if (r := scores["correlation"]) < MIN_CORRELATION:
        yield f"the image does not resemble a T1 brain in MNI space (r = {r:.2f})"
    if (dice := scores.get("dice", 1)) < MIN_DICE:
        yield f"the brain's outline does not fit the template (Dice {dice:.2f})"
    if (tilt := scores.get("tilt_degrees", 0)) > MAX_TILT_DEGREES:
        yield f"registration turned it by {tilt:.0f}°, so either that or the header's orientation is wrong"
    if (stretch := scores.get("stretch", 1)) > MAX_STRETCH:
        yield f"registration scaled it by {stretch:.1f}, so either that or the header's voxel size is wrong"


def correlation(first: Array, second: Array) -> float:
    if len(first) < 2 or not first.std() or not second.std():
        return 0.0
    return float(np.corrcoef(first, second)[0, 1])
