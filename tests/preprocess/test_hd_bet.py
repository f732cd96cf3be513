"""The real HD-BET package on random weights, and fetching its weights from a server of the test's own."""

import functools
import http.server
import os
import shutil
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

from neurokan.errors import InputError
from neurokan.phantom.head import make_head
from neurokan.preprocess.hdbet import hd_bet_mask
from neurokan.preprocess.hdbet_weights import provide_weights, weights_digest
from neurokan.space.volume import Volume, load_volume, save_volume
from stand_ins import write_random_weights


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    return tmp_path_factory.mktemp("home")


@pytest.fixture(scope="module")
def weights(home):
    return write_random_weights(home / "hd-bet_params/release_2.0.0")


@pytest.fixture
def server(tmp_path, weights, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    whole = Path(shutil.make_archive(tmp_path / "site/whole", "zip", weights))
    whole.with_stem("cut").write_bytes(whole.read_bytes()[:5000])
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=whole.parent)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as running:
        threading.Thread(target=running.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{running.server_port}"
        running.shutdown()


def test_the_mask_is_that_of_the_hd_bet_command_and_r11_shear_does_not_stop_it(
    home, weights, tmp_path, capsys
):
    head = make_head(0, voxel_mm=3).scan
    head = head.with_data(head.data.astype(np.float32))
    save_volume(tmp_path / "head.nii.gz", head)
    command = [Path(sys.executable).with_name("hd-bet"), "-i", tmp_path / "head.nii.gz"]
    command += ["-o", tmp_path / "out.nii.gz", "-device", "cpu", "--disable_tta", "--save_bet_mask"]
    subprocess.run(command, env=os.environ | {"HOME": str(home)}, check=True, capture_output=True)
    expected = load_volume(tmp_path / "out_bet.nii.gz").data > 0
    assert 0.05 < expected.mean() < 0.95
    sheared = Volume(head.data, head.affine + np.diag([1e-3, 0, 0], 1))
    with capsys.disabled():  # importing HD-BET resets sys.stdout
        assert (hd_bet_mask(sheared, weights) != expected).mean() < 1e-3


def test_r10_jobs_that_start_together_share_one_sound_copy(server, weights, tmp_path):
    cache = tmp_path / "cache/weights"
    with ThreadPoolExecutor(4) as pool:
        found = set(pool.map(lambda _: provide_weights(None, [cache], f"{server}/whole.zip"), range(4)))
    assert found == set(cache.parent.iterdir()) == {cache}
    assert weights_digest(cache) == weights_digest(weights)
    assert provide_weights(None, [cache], f"{server}/absent.zip") == cache


@pytest.mark.parametrize("name", ["absent", "cut"])
def test_r10_a_failed_download_leaves_nothing_and_says_what_to_do(server, tmp_path, name):
    with pytest.raises(InputError, match=r"could not be fetched.*preprocess\.hd_bet_weights"):
        provide_weights(None, [tmp_path / "cache/weights"], f"{server}/{name}.zip")
    assert not any((tmp_path / "cache").iterdir())


def test_r10_a_cut_off_checkpoint_is_never_trusted(server, weights, tmp_path):
    cut = shutil.copytree(weights, tmp_path / "cut")
    os.truncate(cut / "fold_all/checkpoint_final.pth", 5000)
    with pytest.raises(InputError, match="damaged or cut short"):
        provide_weights(cut, [], server)
    assert weights_digest(provide_weights(None, [cut], f"{server}/whole.zip")) == weights_digest(weights)
