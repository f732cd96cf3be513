"""The kinds of map, in order of preference."""

from dataclasses import dataclass

import nibabel as nib
import numpy as np

from neurokan.space.volume import Array, Grid

_FINEST_CELL_MM, _FINEST_DETAIL_MM = 4, 10


def mean_of(values: Array, chosen: Array) -> Array:
    """Of the chosen rows, without a copy of them."""
    return values.mean(0, where=chosen.reshape(-1, *[1] * (values.ndim - 1)))


@dataclass(frozen=True)
class Method:
    stage: int
    """Of the backbone; 0 is its input."""
    contrast: bool
    """Patients minus controls; otherwise the patients alone."""
    summary: str

    def group(self, values: Array, patient: Array) -> Array:
        """From a row for each scan. The default method needs no controls: it has those of training."""
        controls = mean_of(values, ~patient) if self.contrast and not patient.all() else 0
        return mean_of(values, patient) - controls

    def cell_voxels(self, grid: Grid) -> int:
        return 2**self.stage if self.stage else max(1, round(_FINEST_CELL_MM / grid.voxel_mm.max()))

    def cells(self, grid: Grid, shape: tuple[int, ...]) -> Grid:
        """Where a map of this shape lies, for volumes on `grid`."""
        cell = self.cell_voxels(grid)
        return Grid(shape, grid.affine @ nib.affines.from_matvec(cell * np.eye(3), [(cell - 1) / 2] * 3))

    def detail_mm(self, grid: Grid) -> float:
        """The width of the smallest region that it can tell from its neighbours."""
        return max(_FINEST_DETAIL_MM, self.cell_voxels(grid) * float(grid.voxel_mm.max()))


DEFAULT, PAPERS = "deviation", "gradcam"
METHODS = {
    DEFAULT: Method(0, True, "Gradient × difference from the controls' mean image, patients minus controls"),
    "sensitivity": Method(0, False, "The gradient's size alone, in patients"),
    "gradcam-contrast": Method(2, True, "Local Grad-CAM at stage 2, patients minus controls"),
    PAPERS: Method(5, False, "The paper's Grad-CAM at the last stage, in patients"),
}
