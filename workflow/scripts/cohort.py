from pathlib import Path

from neurokan.cohort.build import build_cohort
from neurokan.cohort.listing import images_root
from neurokan.config.folders import refuse_if_written
from neurokan.files import write_text
from neurokan.tables import write_tsv


def main(
    images: Path,
    clinical: Path | None,
    tasks: dict[str, dict[str, str]],
    index_file: Path,
    scans: Path,
    excluded: Path,
) -> None:
    cohort = build_cohort(images, clinical, tasks)
    for scan in cohort.index.scans.values():
        refuse_if_written(images_root(images) / scan.image, out=Path.cwd())
    write_tsv(scans, cohort.scans)
    write_tsv(excluded, cohort.excluded)
    write_text(index_file, cohort.index.model_dump_json(indent=2))
