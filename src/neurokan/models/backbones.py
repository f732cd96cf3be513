"""Pretrained 2D backbones from timm, and where their weights come from.

timm takes seconds to import, so it is imported only where it is used.
"""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from safetensors import SafetensorError, safe_open

from neurokan.errors import InputError

WeightsFile = Callable[[str], Path]
"""From a timm model's name to its weights."""

_FILE = "model.safetensors"


def hub_weights(name: str) -> Path:
    """Downloaded once, into the hub's own cache."""
    import huggingface_hub as hub

    repository = _repository(name)
    if isinstance(cached := hub.try_to_load_from_cache(repository, _FILE), str):
        return Path(cached)
    try:
        return Path(hub.hf_hub_download(repository, _FILE))
    except (hub.errors.HfHubHTTPError, hub.errors.LocalEntryNotFoundError) as error:
        raise InputError(
            f"The weights {repository} cannot be fetched from the model hub ({type(error).__name__}). "
            f"Where it can be reached, run `hf download {repository} --local-dir FOLDER/{name}`; "
            "then set karnet.weights to FOLDER."
        ) from error


def folder_weights(name: str, folder: Path) -> Path:
    places = [
        folder / name / _FILE,
        folder / "timm" / name / _FILE,
        folder / f"{name}.safetensors",
        folder / _FILE,
    ]
    if not (found := next(filter(Path.is_file, places), None)):
        raise InputError(
            f"karnet.weights: there is no {places[0]}. "
            f"Run `hf download {_repository(name)} --local-dir {folder / name}`."
        )
    return found


def _repository(name: str) -> str:
    import timm

    if name not in timm.list_pretrained():
        raise InputError(f"karnet.backbone: timm has no pretrained {name}. See timm.list_pretrained().")
    return str(timm.get_pretrained_cfg_value(name, "hf_hub_id"))


def build_backbone(name: str, size: int, weights: WeightsFile | None) -> Any:
    """Maps RGB images of this size to features. `CNN+ViT` makes the CNN's fourth stage the ViT's patches."""
    from timm.layers.hybrid_embed import HybridEmbed

    first, _, second = name.partition("+")
    if not second:
        return _single(first, size, weights, num_classes=0)
    convolutions = _single(first, size, weights, features_only=True, out_indices=[3])
    transformer = _single(second, size, weights, num_classes=0)
    transformer.patch_embed = HybridEmbed(convolutions, size, embed_dim=transformer.embed_dim)
    transformer.pretrained_cfg = convolutions.pretrained_cfg  # whose scaling of pixels counts
    return transformer


def _single(name: str, size: int, weights: WeightsFile | None, **options: Any) -> Any:
    import timm

    options |= {"img_size": size} if name.startswith("vit_") else {}
    if not weights:
        return timm.create_model(name, **options)
    file = weights(name)
    wrong = InputError(f"{file} is damaged, or not the weights of {name}. Download it again.")
    try:
        source = {"file": str(file), "custom_load": False}
        model = timm.create_model(name, pretrained=True, pretrained_cfg_overlay=source, **options)
    except (RuntimeError, SafetensorError) as error:
        raise wrong from error
    # Without a classifier timm loads what fits, and leaves the other layers at random.
    saved, own = set(safe_open(file, "pt").keys()), dict(model.named_parameters())
    classifier = timm.get_pretrained_cfg_value(name, "classifier")
    unused = {key for key in saved - model.state_dict().keys() if key.rpartition(".")[0] != classifier}
    if own.keys() - saved or (unused and "features_only" not in options):
        raise wrong
    return model
