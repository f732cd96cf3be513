from pathlib import Path

from neurokan.preprocess.usable import usable_scans
from neurokan.training.volumes import write_stack


def main(qc: Path, voxel_mm: float | None, scaling: str, threads: int, volumes: Path) -> None:
    usable = usable_scans(qc)
    files = [qc.parent / name for name in usable["volume"]]
    write_stack(volumes, list(usable["subject"]), list(usable["image"]), files, voxel_mm, threads, scaling)
