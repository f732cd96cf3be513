import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy.interpolate import BSpline

from neurokan.models import KAN
from neurokan.models.kan import cubic_basis


@pytest.mark.parametrize(("widths", "grid"), [([24, 8, 24], 8), ([32, 4], 1), ([32, 4], 10)])
def test_values_and_gradients_equal_efficient_kans(real_data, widths, grid):
    arrays = np.load(real_data / f"kan/kan_{'-'.join(map(str, widths))}_grid{grid}.npz")
    saved = {name: torch.from_numpy(array).float() for name, array in arrays.items()}
    model = KAN(widths, grid_size=grid)
    torch.testing.assert_close(model.layers[0].grid, saved["state.layers.0.grid"])
    model.load_state_dict({name[6:]: value for name, value in saved.items() if name.startswith("state.")})
    x = saved["x"].requires_grad_()
    y = model(x)
    y.backward(saved["grad_y"])
    ours = {"y": y, "grad_x": x.grad} | {f"grad.{name}": p.grad for name, p in model.named_parameters()}
    torch.testing.assert_close(ours, {name: saved[name] for name in ours}, atol=1e-5, rtol=1e-4)


@given(st.integers(1, 12), st.floats(-9, 9))
def test_the_basis_is_scipys_inside_and_outside_the_grid(grid, x):
    knots = KAN([1, 1], grid).layers[0].grid.double()
    expected = [BSpline.basis_element(knots[0, i : i + 5], extrapolate=False)(x) for i in range(grid + 3)]
    np.testing.assert_allclose(cubic_basis(torch.tensor([x]), knots)[0], np.nan_to_num(expected), atol=1e-5)


def test_the_initial_weights_have_efficient_kans_spread():
    torch.manual_seed(0)
    model = KAN([256, 32, 256], grid_size=8)
    assert sum(parameter.numel() for parameter in model.parameters()) == 212_992
    for layer, spread in zip(model.layers, (0.036, 0.102), strict=True):
        assert layer.base_weight.std().item() == pytest.approx(spread, rel=0.03)
        assert layer.spline_scaler.std().item() == pytest.approx(spread, rel=0.03)
        assert layer.spline_weight.std().item() == pytest.approx(0.0058, rel=0.05)


def test_an_adapted_grid_is_refused_rather_than_misread():
    state = KAN([2, 2]).state_dict()
    state["layers.0.grid"] = state["layers.0.grid"] ** 3
    with pytest.raises(ValueError, match="unevenly spaced"):
        KAN([2, 2]).load_state_dict(state)
