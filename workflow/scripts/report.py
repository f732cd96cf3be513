from pathlib import Path

from neurokan.config.settings import Settings
from neurokan.files import write_text
from neurokan.report.page import render
from neurokan.report.study import read_study
from neurokan.training.runs import Run


def main(runs: list[Run], settings: Settings, report: Path, **files: Path) -> None:
    write_text(report, render(read_study(runs, settings, **files)))
