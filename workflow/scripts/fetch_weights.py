from pathlib import Path

from neurokan.files import write_json
from neurokan.preprocess.hdbet_weights import provide_weights, weights_digest

CACHE = Path("~/.cache/neurokan/hd-bet")


def main(named: Path | None, link: Path, record: Path) -> None:
    from HD_BET import paths

    own = Path(paths.folder_with_parameter_files)
    folder = provide_weights(named, [own, CACHE.expanduser() / own.name], paths.ZENODO_DOWNLOAD_URL)
    # Jobs reach the weights through a link and depend on their digest, so moving them repeats no job.
    link.parent.mkdir(parents=True, exist_ok=True)
    link.unlink(missing_ok=True)
    link.symlink_to(folder)
    write_json(record, {"sha256": weights_digest(folder)})
