"""What lets a killed fold go on from its last epoch, to the same end as an undisturbed one."""

import hashlib
import pickle
import time
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import torch

from neurokan.files import atomic

_LARGEST_SHARE = 0.1  # of the training's time, since a GPU's epoch can be quicker than saving it


class Checkpoint:
    def __init__(self, path: Path, origin: Iterable[Any]) -> None:
        """`origin` is everything that decides the training, as buffers. No other checkpoint is loaded."""
        digest = hashlib.sha256()
        for part in origin:
            digest.update(part)
        self._path, self._origin, self._due = path, digest.hexdigest(), 0.0

    def load(self) -> Any:
        try:
            saved = torch.load(self._path, map_location="cpu", weights_only=True)
        except (OSError, EOFError, RuntimeError, pickle.UnpicklingError):  # none yet, or lost in a power cut
            return None
        return saved["state"] if saved["origin"] == self._origin else None

    def save(self, state: dict[str, Any]) -> None:
        if (started := time.monotonic()) >= self._due:
            with atomic(self._path) as scratch, scratch.open("wb") as file:
                torch.save({"origin": self._origin, "state": state}, file)
            self._due = started + (time.monotonic() - started) / _LARGEST_SHARE

    def remove(self) -> None:
        self._path.unlink(missing_ok=True)
