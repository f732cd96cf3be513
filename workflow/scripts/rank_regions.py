from pathlib import Path

from neurokan.explain.own_atlas import chosen_atlas
from neurokan.explain.regions import explain_run
from neurokan.tables import read_tsv, write_tsv
from neurokan.training.runs import Run
from neurokan.training.stack import read_stack


def main(
    run: Run,
    flipped: bool,
    volumes: Path,
    splits: Path,
    atlas: Path | None,
    atlas_names: Path | None,
    **tables: Path,
) -> None:
    grid, regions = read_stack(volumes).grid, chosen_atlas(atlas, atlas_names)
    for name, table in explain_run(run, read_tsv(splits), grid, regions, flipped).items():
        write_tsv(tables[name], table)
