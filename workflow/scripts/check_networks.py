from pathlib import Path

from neurokan.files import write_text
from neurokan.training.networks import build_network


def main(networks: list[tuple[str, Path | None]], passed: Path) -> None:
    for network, folder in networks:
        build_network(network, {}, classes=2, folder=folder)
    write_text(passed, "")
