"""The kinds of group map, in order of preference."""

from dataclasses import dataclass

import numpy as np

from neurokan.space.volume import Array


@dataclass(frozen=True)
class Method:
    stage: int
    contrast: bool
    """Patients minus controls; otherwise the patients alone."""
    summary: str

    @property
    def cell_voxels(self) -> int:
        return 2**self.stage

    def weights(self, patient: Array, share: Array) -> Array:
        """Each scan's weight in the group map; all zero if a group that it needs is empty."""
        groups = [patient, ~patient] if self.contrast else [patient]
        if not all(group.any() for group in groups):
            return np.zeros(len(share))
        means = [share * group / (share * group).sum() for group in groups]
        return means[0] - means[1] if self.contrast else means[0]


METHODS = {
    "gradcam-contrast": Method(2, True, "Local Grad-CAM at stage 2, patients minus controls"),
    "gradcam": Method(5, False, "The paper's Grad-CAM at the last stage, in patients"),
}
