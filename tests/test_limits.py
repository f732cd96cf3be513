"""Inputs past the limits are refused by a process that could not hold them."""

import gzip
import io
import os
import re
import struct
import subprocess
import sys
import zipfile
import zlib
from pathlib import Path

import nibabel as nib
import numpy as np
import openpyxl
import pydicom
import pytest
from PIL import Image

from downloads import cohort_of
from neurokan import limits
from neurokan.cohort.listing import File
from neurokan.cohort.table import Kind, read_tables
from neurokan.cohort.workbook import read_workbook
from neurokan.errors import InputError
from neurokan.phantom.dicom import dicom_slices
from neurokan.preprocess.read import read_scan
from neurokan.space.volume import Volume

CAP = 10**9
NOISE = np.random.default_rng(0).integers(0, 1000, (20, 22, 24)).astype(np.int16)
LABELS = "subject,label\n"
READERS = {
    "scan": "from neurokan.preprocess.read import read_scan; read_scan(path)",
    "atlas": "from neurokan.explain.own_atlas import chosen_atlas; chosen_atlas(path, None)",
    "zip": "from neurokan.cohort.listing import list_files; raise list_files(path)[1]",
    "zipped": """
from neurokan.cohort.source import Place, Source
from neurokan.preprocess.sources import Record, read_first
read_first([Source(image="a", places=[Place(path="a", archive=path.name)])], path.parent, Record())""",
    "table": """
from neurokan.cohort.table import File, Kind, read_tables
read_tables(File(path.parent, path.name), [Kind("labels", [["subject"]])])""",
    "picture": """
from neurokan.cohort.pixels import Place, read_pixels
place = Place(path="a.png", archive=path.name) if path.suffix == ".zip" else Place(path=path.name)
read_pixels(path.parent, place)""",
}


def capped(reader, path):
    """The exception that reading `path` ends with."""
    start = f"import pathlib, resource; resource.setrlimit(resource.RLIMIT_AS, ({CAP}, {CAP}))"
    code = f"{start}; path = pathlib.Path({str(path)!r})\n{READERS[reader]}"
    threads = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1")
    result = subprocess.run([sys.executable, "-c", code], env=os.environ | threads, capture_output=True)
    return result.stderr.decode().strip().rpartition("\n")[2]


def zeros(gigabytes):
    """As gzip, whose parts may simply follow each other."""
    return gzip.compress(bytes(10**7)) * int(gigabytes * 100)


def header(shape, kind=nib.Nifti1Image, **fields):
    made = kind(NOISE, np.eye(4)).header
    made.set_data_shape(shape)
    for name, value in fields.items():
        made[name] = value
    return made.binaryblock


def zipped(members, declared=None, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(content := io.BytesIO(), "w", method) as archive:
        for name, data in members.items():
            archive.writestr(name, data)
        archive.infolist()[-1].file_size = declared or len(data)
    return content.getvalue()


def zip_end(count, list_bytes):
    end = struct.pack("<4sQ2H2L4Q", b"PK\6\6", 44, 45, 45, 0, 0, count, count, list_bytes, 0)
    return end + struct.pack("<4sLQL", b"PK\6\7", 0, list_bytes, 1) + b"PK\5\6" + bytes(18)


def dicom(syntax=pydicom.uid.ExplicitVRLittleEndian, **tags):
    image = pydicom.dcmread(io.BytesIO(next(iter(dicom_slices(Volume(NOISE, np.eye(4)), "a")))))
    image.update(tags)
    image.file_meta.TransferSyntaxUID = syntax
    pydicom.dcmwrite(content := io.BytesIO(), image)
    return content.getvalue()


def png(width, height):
    Image.new("L", (8, 8)).save(content := io.BytesIO(), "PNG")
    small = content.getvalue()
    chunk = b"IHDR" + struct.pack(">2L", width, height) + small[24:29]
    return small[:12] + chunk + struct.pack(">L", zlib.crc32(chunk)) + small[33:]


def xlsx(last_cell):
    book = openpyxl.Workbook()
    book.active["A1"], book.active[last_cell] = "subject", "x"
    book.save(content := io.BytesIO())
    return content.getvalue()


def ods(rows, columns):
    one = 'office:value-type="float" office:value="1"'
    cell = f'<table:table-cell {one} table:number-columns-repeated="{columns}"/>'
    row = f'<table:table-row table:number-rows-repeated="{rows}">{cell}</table:table-row>'
    return zipped(
        {
            "mimetype": "application/vnd.oasis.opendocument.spreadsheet",
            "META-INF/manifest.xml": "<manifest/>",
            "content.xml": f'<table:table table:name="a">{row}</table:table>',
        }
    )


def written(path, content):
    """A dict is a folder, and a number among the parts is a hole of that many bytes."""
    if isinstance(content, dict):
        path.mkdir()
        for name, data in content.items():
            written(path / name, data)
        return path
    with path.open("wb") as file:
        for part in content if isinstance(content, list) else [content]:
            if isinstance(part, int):
                file.truncate(file.seek(part, os.SEEK_CUR))
            else:
                file.write(part.encode() if isinstance(part, str) else part)
    return path


def many_files():
    return {f"{number}.dcm": b"" for number in range(5001)}


VOXELS, GIGABYTES = "ScanError.*limit of 1,000,000,000 voxels", "ScanError.*limit of 4 GB"
CELLS, FILES = "InputError.*limit of 25,000,000 cells", "ScanError.*limit of 5,000 files"
CASES = {
    "huge.nii.gz": ("scan", lambda: gzip.compress(header((1001,) * 3)) + zeros(2.1), VOXELS),
    "nifti2.nii": ("scan", lambda: header((2**40,) * 3, nib.Nifti2Image), VOXELS),
    "OAS1_0001_MR1_mpr-1_anon.hdr": ("scan", lambda: header((30000,) * 3, nib.AnalyzeImage), VOXELS),
    "4d.nii.gz": ("scan", lambda: gzip.compress(header((256,) * 4)) + zeros(2), "ScanError.*one 3D"),
    "short.nii.gz": ("scan", lambda: gzip.compress(header((999,) * 3)), "ScanError.*cut short"),
    "offset.nii.gz": ("scan", lambda: gzip.compress(header((9,) * 3, vox_offset=5e9)) + zeros(6), GIGABYTES),
    "huge.mgz": ("scan", lambda: gzip.compress(struct.pack(">5l", 1, *[999] * 3, 1)), "not a NIfTI"),
    "atlas.nii": ("atlas", lambda: header((2000,) * 3), "InputError.*atlas.nii.*limit of 1,000,000,000"),
    "wide": ("scan", lambda: {"1.dcm": dicom(Rows=65535, Columns=65535)}, VOXELS),
    "frames": ("scan", lambda: {"1.dcm": dicom(NumberOfFrames=10**8)}, VOXELS),
    "deflated": ("scan", lambda: {"1.dcm": dicom(pydicom.uid.DeflatedExplicitVRLittleEndian)}, "deflated"),
    "long": ("scan", lambda: {"1.dcm": [dicom(), 5 * 10**9]}, GIGABYTES),
    "crowded": ("scan", many_files, FILES),
    "crowded.zip": ("zipped", lambda: zipped({f"a/{name}": b"" for name in many_files()}), FILES),
    "bomb.zip": ("zipped", lambda: zipped({"a/1.dcm": b"x"}, 5 * 10**9), GIGABYTES),
    "lying.zip": ("zipped", lambda: zipped({"a/1.dcm": bytes(10**7)}, 9), "ScanError.*lying.zip is damaged"),
    "bzip2.zip": ("zipped", lambda: zipped({"a/1.dcm": b"x"}, 1, zipfile.ZIP_BZIP2), "InputError.*Unpack it"),
    "members.zip": ("zip", lambda: [10**9, zip_end(6 * 10**6, 10**9)], "members.zip.*5,000,000 files"),
    "list.zip": ("zip", lambda: [2 * 10**9, zip_end(1, 2 * 10**9)], "InputError.*list.zip.*1.5 GB"),
    "large.csv": ("table", lambda: [LABELS, 2 * 10**9], "InputError.*large.csv.*limit of 100 MB"),
    "rows.csv": ("table", lambda: LABELS + "1,2\n" * 10**7, "InputError.*limit of 2,000,000 rows"),
    "ragged.csv": ("table", lambda: ",".join(["subject", *map(str, range(9999))]) + "\n1" * 10**6, CELLS),
    "line.csv": ("table", lambda: LABELS + "1\n" * 30 + "," * 3 * 10**7, CELLS),
    "corner.xlsx": ("table", lambda: xlsx("XFD1048576"), CELLS),
    "far.xlsx": ("table", lambda: xlsx("ZZ100000"), CELLS),
    "repeats.ods": ("table", lambda: ods(90000, 1000), CELLS),
    "wide.png": ("picture", lambda: png(9000, 9000), "ScanError.*limit of 25 megapixels"),
    "huge.png": ("picture", lambda: png(10**6, 10**6), "ScanError.*limit of 25 megapixels"),
    "long.png": ("picture", lambda: [png(8, 8), 10**9], "ScanError.*limit of 50 MB"),
    "picture.zip": ("picture", lambda: zipped({"a.png": png(8, 8)}, 10**9), "ScanError.*limit of 50 MB"),
}


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux caps the address space")
@pytest.mark.parametrize("name", CASES)
def test_what_is_too_large_is_refused_under_a_memory_cap(tmp_path, name):
    reader, content, refusal = CASES[name]
    assert re.search(refusal, capped(reader, written(tmp_path / name, content())))


def test_a_header_s_extensions_are_never_read(tmp_path):
    extension = b"\1\0\0\0" + struct.pack("<2l", 2**31 - 16, 0) + bytes(8)
    content = header(NOISE.shape, vox_offset=368) + extension + NOISE.tobytes("F")
    np.testing.assert_array_equal(read_scan(written(tmp_path / "a.nii", content)).data, NOISE)


def test_a_workbook_s_bytes_are_counted_whatever_its_zip_declares():
    with zipfile.ZipFile(io.BytesIO(xlsx("A2"))) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    assert read_workbook(zipped(members), 2, 10**8) == [[["subject"], ["x"]]]
    assert read_workbook(zipped(members), 1, 10**8) is None
    assert read_workbook(zipped(members | {"padding": bytes(10**8)}, declared=1), 2, 10**8) is None


@pytest.mark.parametrize("content", [b"", b"subject,label", b"PK\3\4 and no more"])
def test_a_damaged_workbook_is_not_called_large(tmp_path, content):
    written(tmp_path / "a.xlsx", content)
    with pytest.raises(InputError, match="not a readable workbook"):
        read_tables(File(tmp_path, "a.xlsx"), [])


def test_a_table_with_all_of_a_spreadsheet_s_empty_rows_is_read(tmp_path):
    written(tmp_path / "a.csv", LABELS + "a,CN\r\n" + ",\r\n" * 2**20)
    (table,) = read_tables(File(tmp_path, "a.csv"), [Kind("labels", [["subject"]])])
    assert table.rows == {2: {"subject": "a", "label": "CN"}}


def test_the_people_in_a_refused_zip_do_not_vanish(tmp_path):
    written(tmp_path / "CN.zip", zipped({"a.nii": b""}))
    written(tmp_path / "AD.zip", zip_end(6 * 10**6, 0))
    with pytest.raises(InputError, match=r"AD\.zip is above the limit"):
        cohort_of(tmp_path)


def test_the_manual_states_each_limit():
    stated = (Path(__file__).parents[1] / "docs/data.md").read_text().partition("## Limits")[2]
    numbers = set(re.findall(r"\d[\d,.]*\d|\d", stated))
    assert {f"{value:,}" for name, value in vars(limits).items() if name.startswith("MAX")} <= numbers
