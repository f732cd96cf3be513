import copy

import pytest
import torch

from neurokan.config.settings import Training
from neurokan.models.mpf_kansc import MPFKANSC, hybrid_loss
from neurokan.training.step import Step

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs an NVIDIA GPU")


def batch(size):
    targets = torch.randint(2, (size,), device="cuda")
    return torch.rand(size, 1, 64, 64, 64, device="cuda") + targets.view(-1, 1, 1, 1, 1), targets


@pytest.mark.parametrize("compiled", [False, True])
def test_replayed_steps_follow_new_scans_rates_and_weights(compiled):
    torch.manual_seed(0)
    model = MPFKANSC().cuda()
    step = Step(model, Training(batch_size=4), torch.device("cuda"), compiled)
    # Warm-up, capture and replay, with a short batch in between as at the end of an epoch.
    for number, size in enumerate([4, 4, 4, 4, 4, 2, 4, 4, 4, 4]):
        before, (volumes, targets) = copy.deepcopy(model), batch(size)
        rate, weight = 1e-3 * (number % 2), 0.3 * (number % 3)
        step.learning_rate.fill_(rate)
        step.constraint_weight.fill_(weight)
        loss = step(volumes, targets).item()
        assert loss == pytest.approx(
            hybrid_loss(before.patches(volumes), targets, weight).item(), rel=0.05, abs=0.02
        )
        moved = [
            not torch.equal(old, new)
            for old, new in zip(before.parameters(), model.parameters(), strict=True)
        ]
        assert sum(moved) > 0.7 * len(moved) if rate else not any(moved)
        for old, new in zip(before.buffers(), model.buffers(), strict=True):
            torch.testing.assert_close(new, old, atol=0.05, rtol=0.05)
