from pathlib import Path

from neurokan.evaluation.slices import with_caveats
from neurokan.evaluation.tables import metrics_table
from neurokan.predict.bundle import Origin, write_bundle
from neurokan.preprocess.usable import usable_scans
from neurokan.tables import read_tsv
from neurokan.training.hardware import choose_device
from neurokan.training.runs import Run
from neurokan.training.stack import read_stack


def main(run: Run, origin: Origin, caveat: str, device: str, folder: Path, **files: Path) -> None:
    splits = read_tsv(files["splits"])
    write_bundle(
        folder,
        run,
        origin,
        read_stack(files["stack"]),
        splits,
        usable_scans(files["qc"]),
        with_caveats(metrics_table([run], splits), caveat, [run], splits),
        choose_device(device),
    )
