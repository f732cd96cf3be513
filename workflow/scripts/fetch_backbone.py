import shutil
from pathlib import Path

from neurokan.files import atomic
from neurokan.models.backbones import build_backbone, folder_weights, hub_weights


def main(name: str, folder: Path | None, weights: Path) -> None:
    found = folder_weights(name, folder) if folder else hub_weights(name)
    build_backbone(name, 224, lambda _: found)  # a wrong file is refused here, under its own name
    with atomic(weights) as scratch:
        shutil.copyfile(found, scratch)
