from pathlib import Path

from neurokan.evaluation.metrics import Estimate
from neurokan.predict.bundle import Origin, write_bundle
from neurokan.preprocess.usable import usable_scans
from neurokan.tables import read_tsv
from neurokan.training.hardware import choose_device
from neurokan.training.runs import Run
from neurokan.training.stack import read_stack


def main(run: Run, origin: Origin, device: str, folder: Path, **files: Path) -> None:
    write_bundle(
        folder,
        run,
        origin,
        read_stack(files["stack"]),
        read_tsv(files["splits"]),
        usable_scans(files["qc"]),
        read_tsv(files["metrics"], Estimate._fields),
        choose_device(device),
    )
