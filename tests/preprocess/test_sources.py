"""DICOM series, zips and Analyze files. R8 and R9 are faults that users of other tools have met."""

import io
import os
import tarfile
import zipfile

import nibabel as nib
import numpy as np
import pydicom
import pytest

from downloads import candidates, cohort_of, series, touch
from neurokan.errors import ScanError
from neurokan.phantom.dicom import dicom_slices
from neurokan.preprocess.read import read_scan
from neurokan.preprocess.records import Record, read_record, recording
from neurokan.preprocess.sources import read_first
from neurokan.preprocess.summary import qc_table
from neurokan.space.volume import Volume
from planning.records import forget_incomplete

ONE = "999_S_9001"
NOISE = Volume(
    np.random.default_rng(0).integers(0, 1000, (20, 22, 24)).astype(np.int16),
    nib.affines.from_matvec(np.diag([8.0, 7, 6]), [-70, -80, -60]),
)
SLICES = dict(enumerate(dicom_slices(NOISE, "first"), 1))


def write_series(folder, slices, name="{}.dcm"):
    folder.mkdir(parents=True, exist_ok=True)
    for number, content in slices.items():
        (folder / name.format(number)).write_bytes(content)
    return folder


def without(*numbers):
    return {number: content for number, content in SLICES.items() if number not in numbers}


def edited(slices, **tags):
    def edit(content):
        image, saved = pydicom.dcmread(io.BytesIO(content)), io.BytesIO()
        image.update(tags)
        image.save_as(saved)
        return saved.getvalue()

    return {number: edit(content) for number, content in slices.items()}


def doubled_and_gapped():
    return SLICES | edited({8: SLICES[7]}, InstanceNumber=8, SOPInstanceUID="1.2.3")


def assert_is_noise(scan):
    np.testing.assert_array_equal(scan.reoriented().data, NOISE.data)
    np.testing.assert_allclose(scan.reoriented().affine, NOISE.affine, atol=1e-3)


def test_a_series_keeps_its_voxels_its_sides_and_its_mark_though_a_file_is_there_twice(tmp_path):
    scan = read_scan(write_series(tmp_path / "odd $name %s", SLICES | {"copy": SLICES[3]}))
    assert_is_noise(scan)
    assert scan.synthetic


def test_a_drawing_on_a_series_is_no_second_volume(tmp_path):
    image = pydicom.dcmread(write_series(tmp_path, SLICES) / "1.dcm")
    for element, value in {0x10: image.Rows, 0x11: image.Columns, 0x100: 1, 0x102: 0}.items():
        image.add_new((0x6000, element), "US", value)
    image.add_new((0x6000, 0x3000), "OW", b"\1" * (image.Rows * image.Columns // 8))
    image.save_as(tmp_path / "1.dcm")
    assert_is_noise(read_scan(tmp_path))


@pytest.mark.parametrize(
    ("slices", "reason"),
    [
        (without(9), "missing or unevenly spaced slices: a gap of 16 mm between slices 8 and 10"),
        (without(20), "missing slices at one end: 19 of 20"),
        (
            edited(without(16, 17, 18, 19, 20), ImagesInAcquisition=None),
            "only 120 mm, so it has missing slices",
        ),
        (doubled_and_gapped(), "slices 7 and 8 at one position.*a gap of 16 mm"),
        (SLICES | {-n: one for n, one in edited(SLICES, SOPInstanceUID="1.2").items()}, "several images at"),
        (SLICES | {-n: one for n, one in edited(SLICES, SeriesInstanceUID="1.2").items()}, "2 magnitude"),
        (edited(SLICES, ImageType=["ORIGINAL", "PRIMARY", "P", "ND"]), "0 magnitude"),
        (SLICES | {5: SLICES[5][:900]}, "cut short"),
        (SLICES | {5: SLICES[5][:200]}, "cut short|between slices 4 and 6"),
        ({1: SLICES[1]}, "one 3D volume"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_r8_r9_a_broken_series_is_refused_with_its_fault(tmp_path, slices, reason):
    with pytest.raises(ScanError, match=reason):
        read_scan(write_series(tmp_path, slices))


@pytest.mark.parametrize(
    ("name", "kept", "reason"),
    [
        ("siemens_mprage_missing_slice", slice(None), "a gap of 2 mm between slices 79 and 81"),
        ("siemens_mprage_missing_slice", slice(79), "79 of 192"),
        ("philips_mprage", slice(-5), "165 of 170"),
        ("ge_irspgr_fruit", slice(1, None), "195 of 196"),
    ],
)
def test_r9_lost_slices_of_real_series_are_named(real_data, tmp_path, name, kept, reason):
    with tarfile.open(real_data / f"dicom/{name}.tar.xz") as archive:
        files = sorted((member for member in archive if member.isfile()), key=lambda member: member.name)
        archive.extractall(tmp_path, sorted(files[kept], key=lambda member: member.offset), filter="data")
    with pytest.raises(ScanError, match=reason):
        read_scan(tmp_path / name)


def test_r8_the_repeat_scan_stands_in_and_the_qc_table_says_so(tmp_path):
    write_series(tmp_path / series(ONE, name=""), doubled_and_gapped())
    repeat = write_series(tmp_path / series(ONE, "MPRAGE_Repeat", "I2", name=""), SLICES)
    cohort, record = cohort_of(tmp_path), Record()
    assert cohort.scans["field_strength"][0] == "3"
    assert_is_noise(read_first(candidates(cohort), tmp_path, record))
    (row,) = qc_table(cohort.index, dict.fromkeys(cohort.index.scans, record), tmp_path).itertuples()
    assert (row.status, tmp_path / row.image) == ("ok", repeat)
    assert "/I1: the series has missing" in row.passed_over
    (repeat / "1.dcm").unlink()
    with pytest.raises(ScanError, match="at one position"):
        read_first(candidates(cohort), tmp_path, Record())


def test_a_series_is_gathered_from_zips_and_folders_without_its_neighbour(tmp_path):
    folder, name = series(ONE, last="S1", name=""), "x_(a)_{}_S1_I1.dcm"
    write_series(tmp_path / "ADNI 2" / folder, without(*range(8, 21)), name)
    for part, numbers in enumerate([range(5, 12), range(12, 21)]):
        with zipfile.ZipFile(tmp_path / f"{part}.zip", "w", zipfile.ZIP_DEFLATED) as archive:
            for number in numbers:
                archive.writestr(folder + name.format(number), SLICES[number])
            archive.writestr(f"{folder}x_1_S1_I2.dcm", SLICES[1])
    assert_is_noise(read_first(candidates(cohort_of(tmp_path)), tmp_path, Record()))


def write_zip(path, subjects, before=b""):
    """With entries of unequal lengths in its list."""
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        for subject in subjects:
            archive.mkdir(subject)
            for number, data in SLICES.items():
                archive.writestr(f"{subject}/{number}.dcm", data, zipfile.ZIP_DEFLATED)
                archive.infolist()[-1].comment = b"x" * number
    path.write_bytes(before + content.getvalue())


@pytest.mark.parametrize("before", [b"", b"a program that unpacks it"])
def test_a_scan_reads_only_its_own_part_of_the_list_of_a_zip(tmp_path, monkeypatch, before):
    monkeypatch.setattr(zipfile, "ZIP64_LIMIT", 9000 if before else 2**31)  # as if it were past 4 GB
    write_zip(tmp_path / "in.zip", ["Zoë", "b", "c"], before)
    scans = cohort_of(tmp_path).index.scans
    others, mark, last = (tmp_path / "in.zip").read_bytes().rpartition(b"PK\1\2")
    (tmp_path / "in.zip").write_bytes(others + bytes(len(mark)) + last)
    assert_is_noise(read_first(scans["sub-b"].candidates, tmp_path, Record()))
    with pytest.raises(ScanError, match="is damaged"):
        read_first(scans["sub-c"].candidates, tmp_path, Record())


def test_a_zip_that_is_packed_anew_misleads_no_waiting_job_and_changes_no_later_one(tmp_path):
    write_zip(tmp_path / "in.zip", ["a", "b"])
    index = cohort_of(tmp_path).index
    write_zip(tmp_path / "in.zip", ["b", "a"], b"shifted")
    assert_is_noise(read_first(index.scans["sub-b"].candidates, tmp_path, Record()))
    assert cohort_of(tmp_path).index.for_jobs() == index.for_jobs()


def test_an_archive_cannot_write_outside_its_folder(tmp_path, monkeypatch):
    (scratch := tmp_path / "a/b/scratch").mkdir(parents=True)
    monkeypatch.setattr("tempfile.tempdir", str(scratch))
    folder = series(ONE, name="")
    with zipfile.ZipFile(tmp_path / "in.zip", "w") as archive:
        for number, content in SLICES.items():
            archive.writestr(f"{folder}{number}.dcm", content)
        for name in ("../up.nii", f"{folder}{'../' * 7}up.dcm", folder + "..\\" * 7 + "up.dcm"):
            archive.writestr(name, SLICES[1])
        archive.writestr(f"{tmp_path}/absolute.nii", b"")
    before = set(tmp_path.rglob("*"))
    for scan in cohort_of(tmp_path / "in.zip").index.scans.values():
        if scan.subject == ONE:
            assert_is_noise(read_first(scan.candidates, tmp_path, Record()))
        else:
            with pytest.raises(ScanError, match="not a NIfTI"):
                read_first(scan.candidates, tmp_path, Record())
    assert set(tmp_path.rglob("*")) == before


def test_a_damaged_member_is_a_bad_scan_until_its_zip_is_replaced(tmp_path):
    with zipfile.ZipFile(tmp_path / "in.zip", "w") as archive:
        archive.writestr("a.nii", b"intact")
    (tmp_path / "in.zip").write_bytes((tmp_path / "in.zip").read_bytes().replace(b"intact", b"broken"))
    with recording(tmp_path / "a.json") as record:
        read_first(candidates(cohort_of(tmp_path)), tmp_path, record)
    forget_incomplete(tmp_path / "a.json")
    assert "in.zip is damaged" in read_record(tmp_path / "a.json").reason
    os.utime(tmp_path / "in.zip", (1, 1))
    forget_incomplete(tmp_path / "a.json")
    assert not (tmp_path / "a.json").exists()


def test_oasis_axes_run_to_the_front_the_top_and_the_left(tmp_path):
    data = np.zeros((10, 12, 8, 1), np.int16)
    data[-1, -1, -1] = 1
    image = nib.AnalyzeImage(data, np.diag([1, 1, 1.25, 1]))
    image.to_filename(tmp_path / "OAS1_0001_MR1_mpr-1_anon.hdr")
    scan = read_first(candidates(cohort_of(tmp_path)), tmp_path, Record())
    np.testing.assert_allclose(scan.world_points(), [[-3.5 * 1.25, 4.5, 5.5]])
    image.to_filename(tmp_path / "other.hdr")
    with pytest.raises(ScanError, match="Analyze file has no orientation"):
        read_scan(tmp_path / "other.hdr")


def test_one_image_under_two_labels_is_left_out_whatever_its_format(tmp_path):
    write_series(tmp_path / "CN/dicom", SLICES)
    touch(tmp_path, "AD/other.nii")
    for name, data in {"AD/copy": NOISE.data, "AD/other": NOISE.data + 1, "AD/twin": NOISE.data + 1}.items():
        nib.save(nib.Nifti1Image(data, NOISE.affine), tmp_path / f"{name}.nii")
    index = cohort_of(tmp_path).index
    records = {name: Record() for name in index.scans}
    for name, scan in index.scans.items():
        read_first(scan.candidates, tmp_path, records[name])
    qc = qc_table(index, records, tmp_path).set_index("subject")
    assert qc["status"].to_dict() == {"copy": "failed", "dicom": "failed", "other": "ok", "twin": "ok"}
    assert "copy is AD, dicom is CN" in qc["reason"]["copy"]
    assert qc["source_sha256"]["other"] == qc["source_sha256"]["twin"]
