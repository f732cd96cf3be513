import copy
from functools import partial

import numpy as np
import pytest
import timm
import torch
from sklearn.decomposition import PCA as ReferencePCA
from torch import nn

from neurokan.errors import InputError
from neurokan.explain.examples import explain_slice
from neurokan.models import KARNet
from neurokan.models.backbones import folder_weights, hub_weights
from neurokan.models.karnet import PCA
from stand_ins import write_random_backbone


def test_the_components_are_scikit_learns():
    torch.manual_seed(0)
    features, layer = torch.randn(200, 20) * torch.linspace(1, 9, 20) + 5, PCA(20, 4)
    layer.fit(features)
    expected = ReferencePCA(4).fit_transform(features)
    np.testing.assert_allclose(layer(features).abs(), np.tanh(abs(expected) / expected.std()), atol=1e-3)


@pytest.mark.parametrize("components", [0, 8])
@pytest.mark.parametrize("features", [torch.ones(9, 20), torch.arange(20.0)[None], 1e4 * torch.eye(3, 20)])
def test_r17_features_stay_inside_the_splines_grid(features, components):
    layer = PCA(20, components)
    layer.fit(features)
    far = torch.cat([features, torch.full((1, 20), -1e9)]).requires_grad_()
    (squashed := layer(far)).sum().backward()
    assert squashed.abs().max() <= 1
    assert far.grad.isfinite().all()


def test_the_fast_path_has_the_plain_ones_outputs_and_gradients():
    torch.manual_seed(0)
    ours, images, results = KARNet(weights=None, dropout=0).double(), torch.rand(10, 1, 128, 128).double(), []
    plain = copy.deepcopy(ours.backbone)
    switched = [
        layer for layer in plain.modules() if isinstance(layer, nn.Conv2d) and type(layer) is not nn.Conv2d
    ]
    assert len(switched) == 13
    for layer in switched:
        layer.__class__ = nn.Conv2d
    for model in (ours.backbone, plain):
        (output := model(images.expand(-1, 3, -1, -1))).square().sum().backward()
        results.append([output, *(one.grad for one in model.parameters())])
    torch.testing.assert_close(*results)


def test_weights_come_from_a_named_folder_and_a_wrong_one_is_never_a_random_start(tmp_path):
    named = partial(folder_weights, folder=tmp_path)
    with pytest.raises(InputError, match=r"hf download timm/resnet18\.tv_in1k"):
        KARNet(weights=named)
    write_random_backbone(tmp_path)
    assert torch.equal(*(KARNet(weights=named).backbone.conv1.weight for _ in range(2)))
    (tmp_path / "resnet18.tv_in1k").rename(tmp_path / "resnet34.tv_in1k")
    with pytest.raises(InputError, match="not the weights of resnet34"):
        KARNet(backbone="resnet34.tv_in1k", weights=named)
    with pytest.raises(InputError, match="timm has no pretrained"):
        KARNet(backbone="resnet19.tv_in1k")


def test_the_default_backbone_gives_the_hubs_features():
    try:
        hub_weights("resnet18.tv_in1k")
    except InputError:
        pytest.skip("needs the model hub")
    reference = timm.create_model("resnet18.tv_in1k", pretrained=True, num_classes=0).eval()
    mean, std = torch.tensor([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]]).view(2, 3, 1, 1)
    model, images = KARNet().eval(), torch.rand(2, 1, 224, 224)
    torch.testing.assert_close(model.features(images), reference((images - mean) / std), atol=1e-3, rtol=1e-3)
    assert model(images.expand(-1, 3, -1, -1)).shape == (2, 4)


@pytest.mark.parametrize(
    "backbone", ["densenet121.tv_in1k", "resnet18.tv_in1k+vit_tiny_patch16_224.augreg_in21k_ft_in1k"]
)
def test_other_backbones_can_be_explained(backbone):
    model = KARNet(2, backbone, components=0, head="linear", size=64, weights=None).eval()
    heat, features = explain_slice(model, torch.rand(64, 64))
    assert (heat.shape, features.shape, np.isfinite(heat).all()) == ((64, 64), (3, 8, 64, 64), True)


def test_r18_a_slices_map_peaks_on_the_evidence():
    model = KARNet(2, components=0, head="linear", weights=None).eval()
    for name, parameter in model.named_parameters():
        nn.init.constant_(parameter, 0 if name.endswith("bias") else 1 / parameter[0].numel())
    nn.init.zeros_(model.head.weight[0])
    image = torch.full((416, 416), 0.45)
    image[64:96, 288:320] = 1
    heat, _ = explain_slice(model, image)
    assert np.abs(np.subtract(np.unravel_index(heat.argmax(), heat.shape), (80, 304))).max() <= 32
