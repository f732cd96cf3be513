"""Read a user's scan, or say why it cannot be used."""

import math
import re
import tempfile
import zlib
from pathlib import Path

import nibabel as nib
import numpy as np

from neurokan.cohort.listing import ends_with
from neurokan.cohort.machine import NOT_THERE, raise_machine_fault
from neurokan.errors import ScanError
from neurokan.limits import MAX_VOXELS
from neurokan.preprocess.dicom import convert_series
from neurokan.preprocess.series import check_extent, check_files
from neurokan.space.volume import Array, Volume, is_synthetic

MISSING = "the file does not exist or may not be read; check its path"
VOXEL_MM_RANGE = (0.1, 10.0)

_OASIS_SCAN = re.compile(r"OAS1_\d{4}_MR\d_mpr(-\d+_anon|_n\d_anon_sbj_111)\.(hdr|img)")
_DAMAGE = (OSError, EOFError, ValueError, OverflowError, zlib.error, nib.spatialimages.HeaderDataError)
_FORMATS = (nib.Nifti1Image, nib.Nifti2Image, nib.Nifti1Pair, nib.Nifti2Pair, nib.Spm2AnalyzeImage)
_GZIP_MOST = 1032  # times its size, a gzip file can unpack to


def read_scan(source: Path) -> Volume:
    """A NIfTI or Analyze file, or a folder with one DICOM series, as float32 on its own grid."""
    if not source.is_dir():
        return _read_nifti(source)
    with tempfile.TemporaryDirectory() as folder:
        converted, synthetic = convert_series(source, Path(folder))
        scan = _read_nifti(converted)
    check_extent(min(scan.grid.voxel_mm * scan.data.shape))
    return Volume(scan.data, scan.affine, synthetic)


def _read_nifti(path: Path) -> Volume:
    try:
        header, voxels = _read_header(path)
        nifti = isinstance(header, nib.Nifti1Header)
        affine = header.get_best_affine() if nifti else _analyze_affine(header, path.name)
        _check_header(header, affine)
        data = _read_voxels(header, voxels)
    except NOT_THERE as error:
        raise ScanError(MISSING) from error
    except _DAMAGE as error:
        raise_machine_fault(error)
        raise ScanError("the file is damaged or cut short; download it again") from error
    np.nan_to_num(data, copy=False, posinf=0, neginf=0)
    if data.min() == data.max():
        raise ScanError("the image is blank: every voxel has the same value")
    return Volume(data, affine, is_synthetic(header))


def _read_header(path: Path) -> tuple[nib.AnalyzeHeader, Path]:
    """And the file of its voxels. `nib.load` reads extensions of any size, and hides a disk's errors."""
    path.stat()
    for kind in _FORMATS:
        if path.name.lower().removesuffix(".gz").endswith(kind.valid_exts):
            files = kind.filespec_to_file_map(path)
            with files.get("header", files["image"]).get_prepare_fileobj("rb") as stream:
                block = stream.read(kind.header_class.sizeof_hdr)
            if kind.header_class.may_contain_header(block):
                return kind.header_class(block), Path(str(files["image"].filename))
    raise ScanError("not a NIfTI image; give a .nii or .nii.gz file, or a DICOM folder")


def _read_voxels(header: nib.AnalyzeHeader, path: Path) -> Array:
    if isinstance(header, nib.Nifti1Header) and header.is_single and not header.get_data_offset():
        header.set_data_offset(header.single_vox_offset)  # as NIfTI says; nibabel would read the header again
    voxels = nib.arrayproxy.ArrayProxy(path, header, mmap=False)
    end = voxels.offset + math.prod(voxels.shape) * voxels.dtype.itemsize
    check_files([end])
    # nibabel takes all the memory that the header asks for before it finds that the file is short.
    if end > path.stat().st_size * (_GZIP_MOST if ends_with(path.name, ".gz") else 1):
        raise EOFError
    return np.asarray(voxels, np.float32).reshape(voxels.shape[:3])


def _analyze_affine(header: nib.AnalyzeHeader, name: str) -> Array:
    """Analyze stores no orientation. That of OASIS-1's scans is known: anterior, superior, left."""
    if not _OASIS_SCAN.fullmatch(name):
        raise ScanError("an Analyze file has no orientation, so left and right are unknown; give NIfTI")
    axes = np.array([[0, 0, -1], [1, 0, 0], [0, 1, 0]]) * header.get_zooms()[:3]
    return nib.affines.from_matvec(axes, -axes @ np.subtract(header.get_data_shape()[:3], 1) / 2)


def _check_header(header: nib.AnalyzeHeader, affine: Array) -> None:
    sides = header.get_data_shape()
    shape = "×".join(map(str, sides))
    if len(sides) < 3 or min(sides[:3]) < 2 or math.prod(sides[3:]) != 1:
        raise ScanError(f"the image is {shape}; one 3D volume is needed")
    if math.prod(sides) > MAX_VOXELS:
        raise ScanError(f"the image is {shape}, above the limit of {MAX_VOXELS:,} voxels")
    if header.get_data_dtype().kind not in "iuf":
        raise ScanError("the voxels are colours or complex numbers; a magnitude image is needed")
    if isinstance(header, nib.Nifti1Header) and not (header["sform_code"] or header["qform_code"]):
        raise ScanError("the header has no orientation, so left and right are unknown; convert it again")
    voxel_mm = nib.affines.voxel_sizes(affine)
    if not all(VOXEL_MM_RANGE[0] <= size <= VOXEL_MM_RANGE[1] for size in voxel_mm):
        sizes = "×".join(f"{size:.3g}" for size in voxel_mm)
        raise ScanError(f"voxels of {sizes} mm are impossible for a T1 scan; correct the header")
    if not np.isfinite(affine).all() or abs(np.linalg.det(affine[:3, :3] / voxel_mm)) < 0.5:
        raise ScanError("the header's axes are degenerate; convert the scan again")
