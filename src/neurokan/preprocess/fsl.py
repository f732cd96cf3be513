"""FSL's steps, through nipype. FSL often exits 0 when it has failed, so each result is checked."""

import contextlib
import os
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from neurokan.cohort.machine import require_free_space
from neurokan.errors import ScanError
from neurokan.preprocess.fsl_install import TEMPLATE, installed_fsl
from neurokan.preprocess.neck import head_top_mm, without_neck
from neurokan.preprocess.records import Record
from neurokan.space.volume import Array, Volume, load_volume, save_volume

_LEAST_BELOW_TOP_MM = 155  # robustfov means to keep 170
_ENVIRONMENT = {"FSLOUTPUTTYPE": "NIFTI", "NIPYPE_NO_ET": "1", "NO_ET": "1"}
_IN, _OUT = "in.nii", "out.nii"


def fsl_folder() -> Path:
    """An installed FSL, or else the conda environment that this job runs in."""
    return installed_fsl() or Path(sys.prefix)


@contextlib.contextmanager
def _tools(image: Volume) -> Iterator[Any]:
    """nipype's FSL, in a private folder that holds `image`. FSL's scripts break on spaces in paths."""
    os.environ.update(_ENVIRONMENT, FSLDIR=str(fsl_folder()))
    os.environ["PATH"] = f"{fsl_folder() / 'bin'}{os.pathsep}{os.environ['PATH']}"
    from nipype.interfaces import fsl  # only now, as it reads the environment when imported

    fsl.FSLCommand.set_default_output_type("NIFTI")
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        save_volume(Path(_IN), image)
        try:
            yield fsl
        finally:
            require_free_space(Path(folder))


def _run(tool: Any) -> None:
    """nipype's own `run` ignores the exit code, and would take what a killed tool left behind."""
    result = subprocess.run(shlex.split(tool.cmdline), stdout=subprocess.PIPE, errors="replace", check=False)
    print(result.stdout, end="", flush=True)  # FSL's errors go there
    if "Not enough classes" in result.stdout:
        raise ScanError("FAST found no tissue classes in the registered brain")
    result.check_returncode()


def _result(image: Volume, name: str = _OUT) -> Volume:
    made = load_volume(Path(name))
    return Volume(np.array(made.data, np.float32), made.affine, image.synthetic)


def robustfov(scan: Volume, record: Record) -> Volume:
    upright = scan.reoriented()
    top_mm = head_top_mm(upright)
    with _tools(scan) as fsl:
        _run(fsl.RobustFOV(in_file=_IN, out_roi=_OUT, out_transform="roi.mat"))
        head = _result(scan)
    kept = head.reoriented()
    low_mm = upright.grid.indices_of(kept.affine[None, :3, 3])[0, 2] * upright.grid.voxel_mm[2]
    high_mm = low_mm + kept.data.shape[2] * kept.grid.voxel_mm[2]
    # Where it finds no top of the head, it keeps the top of the grid and cuts off the cerebellum.
    if low_mm > max(1, top_mm - _LEAST_BELOW_TOP_MM) or high_mm < top_mm - 15:
        record.note = "robustfov missed the top of the head, so the built-in neck removal was used"
        return without_neck(scan)
    return head


def fslreorient2std(head: Volume) -> Volume:
    with _tools(head) as fsl:
        _run(fsl.Reorient2Std(in_file=_IN, out_file=_OUT))
        turned = _result(head)
    before, after = head.reoriented(), turned.reoriented()
    if not (np.array_equal(before.data, after.data) and np.allclose(before.affine, after.affine, atol=0.01)):
        raise RuntimeError("fslreorient2std moved or mirrored the image, which it must never do")
    return turned


def flirt(brain: Volume) -> tuple[Volume, Array]:
    """The brain on the template's grid, and the matrix from its RAS millimetres to the template's."""
    from fsl.data.image import Image
    from fsl.transform.flirt import fromFlirt, readFlirt

    with _tools(brain) as fsl:
        Path("template.nii.gz").symlink_to(fsl_folder() / TEMPLATE)
        _run(fsl.FLIRT(in_file=_IN, reference="template.nii.gz", out_file=_OUT, out_matrix_file="out.mat"))
        matrix = fromFlirt(readFlirt("out.mat"), Image(_IN), Image("template.nii.gz"), "world", "world")
        return _result(brain), matrix


def fast(brain: Volume) -> Volume:
    with _tools(brain) as fsl:
        # Partial volumes take a sixth of the time, and do not change the corrected image.
        _run(fsl.FAST(in_files=_IN, out_basename="out", output_biascorrected=True, no_pve=True))
        return _result(brain, "out_restore.nii")
