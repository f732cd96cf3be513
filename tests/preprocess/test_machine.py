"""A fault of the machine fails the job, and is never held against the scan."""

import builtins
import errno
import io
import os
import re
import shutil
import subprocess
import sys
import zipfile
from subprocess import CalledProcessError

import numpy as np
import pytest
from PIL import Image, ImageFile

from downloads import cohort_of, series
from neurokan.cohort.pixels import read_pixels
from neurokan.cohort.source import Place, Source
from neurokan.errors import ScanError
from neurokan.phantom.dicom import dicom_slices
from neurokan.preprocess import fsl
from neurokan.preprocess.records import Record, read_record, recording
from neurokan.preprocess.sources import read_first
from neurokan.space.volume import Volume, save_volume
from planning.digests import source_digest
from planning.records import forget_incomplete

# As NIfTI it takes 3 MB.
NOISE = Volume(
    np.random.default_rng(0).integers(0, 1000, (24, 256, 256)).astype(np.int16), np.diag([6.0, 1, 1, 1])
)
SERIES = series("999_S_9001", name="")
PLACES = {
    "nifti": Place(path="a.nii.gz"),
    "dicom": Place(path=SERIES),
    "zip": Place(path="a", archive="other/a.zip"),
}
UNSHARE = ["unshare", "--map-root-user", "--mount"]


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    root = tmp_path_factory.mktemp("images")
    save_volume(root / "a.nii.gz", NOISE)
    Image.fromarray(NOISE.data[0].astype(np.uint8)).save(root / "a.png")
    for folder in (SERIES, "other"):
        (root / folder).mkdir(parents=True)
    with zipfile.ZipFile(root / "other/a.zip", "w") as archive:
        archive.write(root / "a.png", "a.png")
        for number, content in enumerate(dicom_slices(NOISE, "a")):
            (root / SERIES / f"{number}.dcm").write_bytes(content)
            archive.writestr(f"a/{number}.dcm", content)
    return root


def source(kind):
    return Source(image="a", places=[PLACES[kind]])


def read(root, kind):
    return read_first([source(kind)], root, Record())


@pytest.fixture
def failing_reads(monkeypatch):
    """Files with these endings open, and then raise `error`."""
    real = io.open

    def install(error, *endings):
        class Failing(io.FileIO):
            def read(self, *_):
                raise error

            readinto = read

        def opened(file, mode="r", *others, **options):
            failing = mode == "rb" and str(file).endswith(endings)
            return Failing(file) if failing else real(file, mode, *others, **options)

        monkeypatch.setattr(io, "open", opened)
        monkeypatch.setattr(builtins, "open", opened)

    return install


@pytest.mark.parametrize(
    "job",
    [
        *(lambda root, kind=kind: read(root, kind) for kind in PLACES),
        lambda root: read_pixels(root, Place(path="a.png")),
        lambda root: read_pixels(root, Place(path="a.png", archive="other/a.zip")),
        lambda root: cohort_of(root / "ADNI"),
        lambda root: cohort_of(root / "other"),
    ],
    ids=[*PLACES, "picture", "zipped picture", "field strength", "list of a zip"],
)
@pytest.mark.parametrize("error", [OSError(errno.EIO, "Input/output error"), MemoryError()], ids=repr)
def test_a_failing_disk_or_memory_is_passed_on(root, failing_reads, job, error):
    failing_reads(error, ".gz", ".dcm", ".zip", ".png")
    with pytest.raises(type(error)) as caught:
        job(root)
    assert caught.value is error


def test_a_decoder_without_memory_is_no_unreadable_slice(root, monkeypatch):
    def load(_):
        raise ImageFile._get_oserror(-9, encoder=False)

    monkeypatch.setattr(ImageFile.ImageFile, "load", load)
    with pytest.raises(MemoryError):
        read_pixels(root, Place(path="a.png"))


def test_a_machine_that_lacks_the_images_folder_is_at_fault(tmp_path):
    with pytest.raises(FileNotFoundError):
        read(tmp_path / "unmounted", "nifti")
    with pytest.raises(FileNotFoundError):
        read_pixels(tmp_path / "unmounted", Place(path="a.png"))


def program(path, script):
    path.parent.mkdir(exist_ok=True)
    path.write_text(f"#!/bin/sh\nulimit -c 0\n{script}\n")
    path.chmod(0o755)
    return path


@pytest.mark.parametrize(
    ("script", "fault", "message"),
    [
        (None, FileNotFoundError, "dcm2niix"),
        ("kill -9 $$", CalledProcessError, "SIGKILL"),
        ("echo 'Error: Memory exhausted!'; exit 1", OSError, "Memory exhausted"),
        ("echo 'what():  std::bad_alloc' >&2; kill -ABRT $$", OSError, "bad_alloc"),
        *((f"kill -{name} $$", CalledProcessError, name) for name in ("BUS", "TERM")),
        *((f"kill -{name} $$", ScanError, f"crashed.*{name}") for name in ("SEGV", "ABRT", "FPE")),
    ],
)
def test_only_a_crash_of_dcm2niix_is_the_scans_fault(root, tmp_path, monkeypatch, script, fault, message):
    tool = tmp_path / "dcm2niix"
    monkeypatch.setattr("dcm2niix.bin", str(program(tool, script) if script else tool))
    with pytest.raises(fault, match=message):
        read(root, "dicom")


@pytest.mark.parametrize(
    ("script", "fault", "message"),
    [
        ("cp in.nii out_seg.nii; cp in.nii out_restore.nii; kill -9 $$", CalledProcessError, "SIGKILL"),
        ("echo Exception: Not enough classes detected; exit 255", ScanError, "no tissue classes"),
    ],
)
def test_a_killed_fast_is_told_from_one_that_gave_up(tmp_path, monkeypatch, script, fault, message):
    program(tmp_path / "bin/fast", script)
    monkeypatch.setenv("FSLDIR", str(tmp_path))
    monkeypatch.setenv("PATH", os.environ["PATH"])  # so that it is put back
    with pytest.raises(fault, match=message):
        fsl.fast(NOISE)


@pytest.mark.parametrize(
    ("job", "megabytes", "message"),
    [
        ("read(root, 'zip')", 2, "No space left"),
        ("read(root, 'dicom')", 2, "dcm2niix failed.*disk full"),
        ("fsl.fast(NOISE)", 5, "No space left"),
    ],
)
def test_a_full_temporary_folder_is_named(root, tmp_path, job, megabytes, message):
    mount = ["mount", "-t", "tmpfs", "-o", f"size={megabytes}m", "none", str(tmp_path)]
    if not shutil.which("unshare") or subprocess.run([*UNSHARE, *mount], capture_output=True).returncode:
        pytest.skip("needs a user namespace to mount a small disk in")
    program(root / "bin/fast", "cp in.nii out_seg.nii; cp in.nii out_restore.nii; exit 0")
    code = f"""
import pathlib, runpy, subprocess
subprocess.run({mount}, check=True)
exec({job!r}, runpy.run_path({__file__!r}) | {{"root": pathlib.Path({str(root)!r})}})"""
    places = {"TMPDIR": str(tmp_path), "FSLDIR": str(root), "PYTHONPATH": os.pathsep.join(sys.path)}
    result = subprocess.run(
        [*UNSHARE, sys.executable, "-c", code], env=os.environ | places, capture_output=True, text=True
    )
    assert re.match(f"OSError.*{message}", result.stderr.splitlines()[-1])


def test_a_file_that_only_the_job_could_not_find_is_tried_again(root, tmp_path):
    with recording(tmp_path / "a.json") as record:
        read_first([source("nifti")], tmp_path, record)
    forget_incomplete(tmp_path / "a.json")
    assert "does not exist" in read_record(tmp_path / "a.json").reason
    shutil.copy(root / "a.nii.gz", tmp_path)
    forget_incomplete(tmp_path / "a.json")
    assert not (tmp_path / "a.json").exists()


@pytest.mark.parametrize("kind", ["nifti", "dicom"])
def test_a_file_that_may_not_be_read_is_a_bad_scan_until_it_may(
    root, tmp_path, monkeypatch, failing_reads, kind
):
    monkeypatch.chdir(tmp_path)
    failing_reads(PermissionError(errno.EACCES, "Permission denied"), ".gz", ".dcm")
    with pytest.raises(ScanError, match="may not be read"):
        read(root, kind)
    forbidden = source_digest(source(kind).model_dump(), root)
    failing_reads(None)
    assert source_digest(source(kind).model_dump(), root) != forbidden
