from pathlib import Path

from neurokan.cohort.index import read_index
from neurokan.evaluation.metrics import Estimate
from neurokan.predict.bundle import write_bundle
from neurokan.predict.card import Preparation
from neurokan.preprocess.usable import usable_scans
from neurokan.tables import read_tsv
from neurokan.training.hardware import choose_device
from neurokan.training.runs import Run
from neurokan.training.stack import read_stack


def main(run: Run, preparation: Preparation, device: str, card: Path, **files: Path) -> None:
    write_bundle(
        card.parent,
        run,
        read_index(files["index_file"]).tasks[run.task].class_of,
        preparation,
        read_stack(files["stack"]),
        read_tsv(files["splits"]),
        usable_scans(files["qc"]),
        read_tsv(files["metrics"], Estimate._fields),
        choose_device(device),
    )
