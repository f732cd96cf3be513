import numpy as np
import pandas as pd
import pytest
import torch

from neurokan.config.settings import Training
from neurokan.explain.maps import held_out_maps
from neurokan.files import read_json
from neurokan.tables import read_tsv
from neurokan.training.fold import load_model, train_fold
from neurokan.training.loop import predict
from neurokan.training.networks import Recipe
from neurokan.training.runs import Fold
from neurokan.training.scans import Scans
from neurokan.training.stack import Stack
from samples import registered_volume

NO_GPU = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs an NVIDIA GPU")


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=NO_GPU)])
def test_a_fold_learns_on_the_device_and_its_weights_agree_on_a_cpu(tmp_path, device):
    volumes = [registered_volume(number, number % 2) for number in range(14)]
    stack = Stack(np.float16([volume.data for volume in volumes]), list("abcdefghijklmn"), volumes[0].grid)
    roles = ["train"] * 8 + ["validation"] * 2 + ["test"] * 4
    splits = pd.DataFrame(
        {
            "task": "t",
            "fold": 1,
            "repeat": 1,
            "subject": stack.subjects,
            "role": roles,
            "class": ["CN", "AD"] * 7,
        }
    )
    fold = Fold(task="t", classes=["CN", "AD"], number=1, folder=tmp_path)
    train_fold(fold, stack, splits, Recipe(training=Training(epochs=40, device=device)))
    assert read_json(fold.about)["device"].startswith("CPU") == (device == "cpu")
    predictions = read_tsv(fold.predictions, ["p_AD"])
    assert list(predictions["predicted"]) == ["CN", "AD"] * 2

    def loaded(where):
        return load_model(fold, where), Scans(stack, fold.targets(splits, "test"), where)

    cpu = torch.device("cpu")
    np.testing.assert_allclose(predict(*loaded(cpu), 4).softmax(1)[:, 1], predictions["p_AD"], atol=0.05)
    maps = [
        held_out_maps(*loaded(where), stack.grid, torch.from_numpy(volumes[0].data).to(where))[
            "deviation"
        ].ravel()
        for where in (cpu, torch.device(device))
    ]
    assert np.corrcoef(maps)[0, 1] > 0.95
