"""Judge a volume in MNI space, and cache it if it passes. Every engine ends here."""

import numpy as np

from neurokan.files import atomic
from neurokan.preprocess.derivatives import Derivatives, Record
from neurokan.preprocess.quality import Scores, judge, save_picture
from neurokan.space.volume import Array, Volume, save_volume


def cache_volume(
    volume: Volume, to_template: Array, scores: Scores, files: Derivatives, record: Record
) -> None:
    record.scores = {name: round(score, 3) for name, score in scores.items()}
    record.synthetic = volume.synthetic
    save_picture(files.picture, volume)
    judge(scores)
    save_volume(files.volume, volume, space="mni")
    with atomic(files.matrix) as scratch:
        np.savetxt(scratch, to_template, fmt="%.8f")
    record.shape, record.affine = list(volume.data.shape), volume.affine.tolist()
    record.sha256 = volume.sha256()
