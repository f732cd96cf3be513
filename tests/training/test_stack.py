"""The training cache on disk."""

import errno
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch

from neurokan.explain.maps import controls_mean
from neurokan.space.volume import Grid, Volume
from neurokan.training import volumes
from neurokan.training.scans import Scans
from neurokan.training.stack import read_stack, save_stack

GRID, NAMES = Grid((4, 5, 6), np.eye(4)), list("abcdefghijkl")
DATA = np.random.default_rng(0).random((len(NAMES), *GRID.shape)).astype(np.float16)


@pytest.mark.filterwarnings("error")
def test_the_cache_is_read_only_and_training_leaves_it_as_it_was(tmp_path):
    save_stack(tmp_path / "stack.npy", NAMES, NAMES, GRID, map(np.asfortranarray, DATA))
    stack = read_stack(tmp_path / "stack.npy")
    assert not stack.data.flags.writeable
    scans = Scans(stack, {"b": 0, "d": 1, "e": 0}, torch.device("cpu"))
    list(scans.batches(2, np.random.default_rng(0), flip=True))
    np.testing.assert_array_equal(next(scans.batches(3))[0][:, 0], DATA[[1, 3, 4]])
    np.testing.assert_array_equal(
        controls_mean(stack, pd.DataFrame({"subject": ["c"], "target": 0})), DATA[2]
    )


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
def test_a_full_disk_is_an_error_and_leaves_no_cache(tmp_path, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(OSError) as raised:
        patch.setattr(Path, "open", lambda _, mode: open("/dev/full", mode))  # noqa: PTH123, SIM115
        save_stack(tmp_path / "stack.npy", NAMES, NAMES, GRID, DATA)
    assert (raised.value.errno, list(tmp_path.iterdir())) == (errno.ENOSPC, [])


@pytest.mark.parametrize("threads", [1, 3, 20])
def test_volumes_come_in_order_and_wait_for_a_slow_disk(monkeypatch, threads):
    read = set()

    def load(number):
        read.add(number)
        return Volume(np.float32(DATA[number]), GRID.affine)

    def save_slowly(*arguments):
        for number, (row, data) in enumerate(zip(arguments[-1], DATA, strict=True)):
            time.sleep(0.005)
            assert max(read) <= number + threads
            np.testing.assert_allclose(row, data / data.max(), atol=1e-3)

    monkeypatch.setattr(volumes, "load_volume", load)
    monkeypatch.setattr(volumes, "save_stack", save_slowly)
    volumes.write_stack(Path(), NAMES, NAMES, range(len(NAMES)), None, threads, "maximum")
