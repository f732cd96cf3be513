"""The files that a large study's per-scan and per-fold jobs would leave, made up in seconds."""

from pathlib import Path

import numpy as np
import pandas as pd
from scipy import special

from neurokan.cohort.index import CohortIndex, DescribedIndex, Scan
from neurokan.cohort.source import Place, Source
from neurokan.cohort.tasks import Task, present_tasks
from neurokan.config.settings import Settings
from neurokan.explain.methods import METHODS
from neurokan.files import write_json, write_text
from neurokan.phantom.head import registered_brain
from neurokan.preprocess.derivatives import Derivatives
from neurokan.preprocess.pictures import save_picture
from neurokan.preprocess.quality import faults
from neurokan.preprocess.records import Record
from neurokan.space.template import CROP
from neurokan.space.volume import Array, Grid, save_volume
from neurokan.tables import write_tsv
from neurokan.training.runs import Fold, Run
from neurokan.training.stack import read_stack, save_stack

SETTINGS, LABELS = Settings(), ("CN", "AD", "sMCI", "pMCI")
TASKS = present_tasks(LABELS, SETTINGS.tasks)
RECORD = "work/records/{scan}.json"
_SITES, _FAILED_SHARE, _EXCLUDED_SHARE = 60, 0.03, 0.5


def write_cohort(out: Path, count: int) -> list[str]:
    """One scan for each person. Returns the scans' names."""
    rng, subjects = np.random.default_rng(0), [f"person{number:05d}" for number in range(count)]
    columns = {
        "subject": subjects,
        "image": [f"{subject}/MPRAGE.nii.gz" for subject in subjects],
        "label": np.resize(LABELS, count),
        "age": rng.normal(73, 7, count).round(1),
        "sex": rng.choice(["male", "female"], count),
        "site": [f"{site:03d}" for site in rng.integers(_SITES, size=count)],
        "phase": rng.choice(["ADNI1", "ADNI2", "ADNI3"], count),
    }
    write_tsv(out / "cohort/scans.tsv", scans := pd.DataFrame(columns))
    excluded = scans[: int(_EXCLUDED_SHARE * count)][["subject", "image"]].replace(
        "person", "other", regex=True
    )
    write_tsv(out / "cohort/excluded.tsv", excluded.assign(reason="MCI with too short a follow-up"))
    index = DescribedIndex(
        scans={
            f"sub-{subject}": Scan(
                subject=subject, session="", candidates=[Source(image=image, places=[Place(path=image)])]
            )
            for subject, image in zip(subjects, scans["image"], strict=True)
        },
        labels=dict(zip(subjects, scans["label"], strict=True)),
        tasks=TASKS,
        notes=[],
        tables="",
        subjects_from="",
        by_diagnoses=True,
        has_predictors=True,
        caveat="",
    )
    write_text(out / "work/index.json", index.model_dump_json(include=set(CohortIndex.model_fields)))
    write_text(out / "work/cohort.json", index.model_dump_json())
    return list(index.scans)


def write_preprocessed(out: Path, names: list[str], voxel_mm: float) -> None:
    """Every scan is a hard link to one phantom, with its picture at full size. A few fail QC."""
    rng, brain = np.random.default_rng(0), registered_brain(0, (), 0, CROP)
    save_picture(picture := out / "picture.jpg", brain)
    save_volume(volume := out / "volume.nii.gz", coarse := brain.coarsened(voxel_mm), space="mni")
    for name in names:
        files = Derivatives(Path("preprocessed"), name)
        (out / files.volume).parent.mkdir(parents=True)
        (out / files.volume).hardlink_to(volume)
        (out / files.picture).hardlink_to(picture)
        mean = 0.15 if rng.random() < _FAILED_SHARE else 0.7
        scores = {"dice": 0.96, "correlation": round(rng.normal(mean, 0.03), 3)}
        record = Record(
            reason="; ".join(faults(scores)),
            source_sha256=rng.bytes(32).hex(),
            sha256=rng.bytes(32).hex(),
            synthetic=True,
            scores=scores,
            shape=list(coarse.data.shape),
            affine=coarse.affine.tolist(),
            picture=files.picture,
            volume=files.volume,
        )
        write_text(out / RECORD.format(scan=name), record.model_dump_json())


def vary_stack(path: Path) -> None:
    """Copies of one scan would span no space, and make the linear baseline far too cheap."""
    rng, stack = np.random.default_rng(0), read_stack(path)
    brain, subjects, images, grid = stack.data[0].astype(np.float32), stack.subjects, stack.images, stack.grid
    del stack  # or the disk would hold both
    path.unlink()
    rows = (brain * (0.8 + 0.4 * rng.random(grid.shape, np.float32)) for _ in subjects)
    save_stack(path, subjects, images, grid, rows)


def run_of(out: Path, experiment: str, name: str, task: Task) -> Run:
    folds = [
        Fold(task=name, classes=task.classes, number=n, folder=out / f"runs/{experiment}/{name}/fold-{n}")
        for n in range(1, SETTINGS.training.folds + 1)
    ]
    return Run(experiment=experiment, task=name, classes=task.classes, folds=folds)


def write_trained(fold: Fold, splits: pd.DataFrame, rng: np.random.Generator) -> None:
    tested, epochs = fold.members(splits, "test"), np.arange(1, SETTINGS.training.epochs + 1)
    log_odds = rng.normal(2 * tested["target"] - 1, np.sqrt(2))
    fold.write_predictions(list(tested["subject"]), special.expit(np.outer(log_odds, [-1, 1])))
    losses = {f"{role}_loss": rng.normal(0.3 + 1 / (epochs + 1), 0.02) for role in ("train", "validation")}
    accuracies = {name.replace("loss", "accuracy"): 1 - loss / 2 for name, loss in losses.items()}
    chosen = np.where(epochs == epochs[-1], "true", "false")
    write_tsv(fold.history, pd.DataFrame({"epoch": epochs, **losses, **accuracies, "chosen": chosen}))
    write_json(fold.about, {"device": "nothing", "torch": "none", "started_from": None})


def write_maps(fold: Fold, splits: pd.DataFrame, grid: Grid) -> None:
    """Noise, with a brighter spot for patients."""
    tested, planes = fold.members(splits, "test"), SETTINGS.model.planes
    rng, patient = np.random.default_rng(fold.number), tested["target"].to_numpy() > 0
    maps: dict[str, Array] = {}
    for name, method in METHODS.items():
        shape = -(-np.array(grid.shape) // method.cell_voxels(grid))
        few = rng.random((32, len(planes), *shape), np.float32).astype(np.float16)
        maps[name] = few[rng.integers(len(few), size=len(tested))]
        maps[name][patient, :, *(slice(side // 3, side // 2 + 1) for side in shape)] += 1
    persons = np.array(tested["person"], str)
    np.savez(fold.saliency, allow_pickle=False, persons=persons, planes=planes, patient=patient, **maps)
