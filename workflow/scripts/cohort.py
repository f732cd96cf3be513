from pathlib import Path

from neurokan.cohort.build import build_cohort
from neurokan.cohort.given_folds import unmatched_subjects, with_given_folds
from neurokan.cohort.listing import images_root
from neurokan.config.folders import refuse_if_written
from neurokan.config.settings import Cohort
from neurokan.files import write_text
from neurokan.tables import write_tsv


def main(
    images: Path,
    clinical: Path | None,
    tasks: dict[str, dict[str, str]],
    rules: Cohort,
    splits: Path | None,
    leave_out: str | None,
    to_train: bool,
    index_file: Path,
    described: Path,
    scans: Path,
    excluded: Path,
    found: Path,
) -> None:
    cohort = build_cohort(images, clinical, tasks, rules, to_train)
    if to_train:
        cohort.index.tasks = with_given_folds(cohort.index.tasks, cohort.scans, splits, leave_out)
        if splits:
            cohort.index.notes += unmatched_subjects(cohort.index.tasks, cohort.index.labels, splits)
    for scan in cohort.index.scans.values():
        refuse_if_written(images_root(images) / scan.candidates[0].image, out=Path.cwd())
    write_tsv(scans, cohort.scans)
    write_tsv(excluded, cohort.excluded)
    write_tsv(found, cohort.images)
    write_text(index_file, cohort.index.for_jobs())
    write_text(described, cohort.index.model_dump_json(indent=2))
