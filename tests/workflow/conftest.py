import shutil

import pytest

from samples import HOSTILE, write_registered_study
from studies import Study, call, copy_project


@pytest.fixture(scope="session")
def run():
    return call


@pytest.fixture(scope="module")
def clone(tmp_path_factory):
    return copy_project(tmp_path_factory.mktemp("a clone"))


@pytest.fixture(scope="session")
def study(tmp_path_factory):
    """Finished, and never changed by a test."""
    study = Study(tmp_path_factory.mktemp("it's a study"))
    inputs = write_registered_study(study.table.parent, per_class=8).parent
    (inputs / "cut.nii.gz").write_bytes((inputs / "0.nii.gz").read_bytes()[:3000])
    with study.table.open("a") as file:
        file.write(f"{HOSTILE},cut.nii.gz,AD\n=1+1,absent.nii,CN\nunlabelled,0.nii.gz,\n")
    before = {path: path.read_bytes() for path in inputs.iterdir()}
    study.first = study.snakemake()
    assert {path: path.read_bytes() for path in inputs.iterdir()} == before
    return study


@pytest.fixture
def copied(study, tmp_path):
    """The same study to change: its inputs and results moved, beside a fresh clone."""
    copy = Study(tmp_path)
    shutil.copytree(study.table.parent, copy.table.parent)
    shutil.copytree(study.out, copy.out)
    return copy
