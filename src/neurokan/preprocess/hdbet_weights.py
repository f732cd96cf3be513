"""Find HD-BET's weights, or fetch them once. A partial copy is never trusted."""

import hashlib
import http.client
import shutil
import tempfile
import urllib.request
import zipfile
from contextlib import suppress
from pathlib import Path

from neurokan.errors import InputError

_CHECKPOINT = "fold_all/checkpoint_final.pth"
_FILES = (_CHECKPOINT, "plans.json", "dataset.json")
_TIMEOUT_SECONDS = 60


def provide_weights(named: Path | None, known: list[Path], url: str) -> Path:
    """The `named` folder; or else the first sound one of `known`, the last of which a download fills."""
    by_hand = f"download {url}, unpack it, and name that folder as preprocess.hd_bet_weights"
    if named:
        if fault := _fault(named):
            raise InputError(f"{named} does not hold HD-BET's weights: {fault}. To get them, {by_hand}.")
        return named
    if sound := [folder for folder in known if not _fault(folder)]:
        return sound[0]
    known[-1].parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=known[-1].parent) as scratch:
        if fault := _download(url, Path(scratch)) or _fault(Path(scratch, "weights")):
            raise InputError(f"HD-BET's weights could not be fetched: {fault}. On any machine, {by_hand}.")
        if _fault(known[-1]):  # unless another study was quicker
            shutil.rmtree(known[-1], ignore_errors=True)
            with suppress(OSError):
                Path(scratch, "weights").rename(known[-1])
    return provide_weights(known[-1], [], url)


def weights_digest(folder: Path) -> str:
    digest = hashlib.sha256()
    for name in _FILES:
        digest.update((folder / name).read_bytes())
    return digest.hexdigest()


def _download(url: str, scratch: Path) -> str:
    try:
        with (
            urllib.request.urlopen(url, timeout=_TIMEOUT_SECONDS) as response,
            (scratch / "zip").open("w+b") as file,
        ):
            shutil.copyfileobj(response, file)
            zipfile.ZipFile(file).extractall(scratch / "weights")
    except (OSError, http.client.HTTPException, zipfile.BadZipFile) as error:
        return str(error)
    return ""


def _fault(folder: Path) -> str:
    if missing := [name for name in _FILES if not (folder / name).is_file()]:
        return f"{missing[0]} is missing"
    with suppress(zipfile.BadZipFile), zipfile.ZipFile(folder / _CHECKPOINT) as checkpoint:
        if not checkpoint.testzip():  # PyTorch saves a zip
            return ""
    return f"{_CHECKPOINT} is damaged or cut short"
