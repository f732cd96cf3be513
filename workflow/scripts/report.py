from pathlib import Path

from neurokan.config.settings import Settings
from neurokan.explain.own_atlas import chosen_atlas
from neurokan.files import write_text
from neurokan.report.page import render
from neurokan.report.study import read_study
from neurokan.training.runs import Run


def main(
    runs: list[Run],
    settings: Settings,
    atlas: Path | None,
    atlas_names: Path | None,
    report: Path,
    folder: Path,
    **files: Path,
) -> None:
    folder.mkdir(exist_ok=True)
    write_text(report, render(read_study(runs, settings, chosen_atlas(atlas, atlas_names), **files), folder))
