"""Judge a volume in MNI space, and cache it. Every engine ends here."""

import numpy as np

from neurokan.files import atomic
from neurokan.preprocess.derivatives import Derivatives
from neurokan.preprocess.pictures import save_picture
from neurokan.preprocess.quality import Scores, faults
from neurokan.preprocess.records import Record
from neurokan.space.volume import Array, Volume, save_volume


def cache_volume(
    volume: Volume, to_template: Array, scores: Scores, files: Derivatives, record: Record
) -> None:
    """A volume that fails is kept under another name, in case the user overrules that."""
    record.scores |= {name: round(score, 3) for name, score in scores.items()}
    record.reason = "; ".join(faults(record.scores))
    record.picture, record.volume = files.picture, files.rejected_volume if record.reason else files.volume
    save_picture(record.picture, volume)
    save_volume(record.volume, volume, space="mni")
    with atomic(files.matrix) as scratch:
        np.savetxt(scratch, to_template, fmt="%.8f")
    record.shape, record.affine = list(volume.data.shape), volume.affine.tolist()
    record.to_template, record.sha256 = to_template.tolist(), volume.sha256()
