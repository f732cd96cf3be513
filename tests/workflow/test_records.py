import runpy

import pytest

from neurokan.cohort.source import Place, Source
from neurokan.preprocess.records import recording
from neurokan.space.volume import save_volume
from neurokan.training.runs import Fold, Run
from planning.records import forget_incomplete
from samples import ROOT, registered_volume


@pytest.mark.parametrize(
    ("deleted", "kept"), [("mask", []), ("volume", ["mask"]), ("other", ["mask", "volume"])]
)
def test_a_deleted_file_repeats_its_stage_and_the_later_ones(tmp_path, deleted, kept):
    for stage in ("mask", "volume"):
        with recording(tmp_path / f"{stage}.json", tmp_path / stage):
            (tmp_path / stage).touch()
    (tmp_path / deleted).unlink(missing_ok=True)
    forget_incomplete(tmp_path / "mask.json", tmp_path / "volume.json")
    assert sorted(path.stem for path in tmp_path.glob("*.json")) == kept


def test_the_built_in_engine_never_reuses_a_mask_from_the_engine_none(tmp_path):
    save_volume(tmp_path / "scan.nii", registered_volume(0, False))
    (tmp_path / "brain.json").touch()
    take_registered = runpy.run_path(ROOT / "workflow/scripts/take_registered.py")["main"]
    source = Source(image="scan.nii", places=[Place(path="scan.nii")])
    take_registered("sub-a", [source], tmp_path, tmp_path, tmp_path / "brain.json", tmp_path / "scan.json")
    assert [path.name for path in tmp_path.glob("*.json")] == ["scan.json"]


def test_folds_of_an_earlier_split_are_removed(tmp_path):
    for name in ("fold-1", "fold-2", "fold-1-backup"):
        (tmp_path / name).mkdir()
    fold = Fold(task="t", classes=[], number=1, folder=tmp_path / "fold-1")
    Run(experiment="e", task="t", classes=[], folds=[fold]).remove_other_folds()
    assert sorted(path.name for path in tmp_path.iterdir()) == ["fold-1", "fold-1-backup"]
