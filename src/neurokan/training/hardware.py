"""Which device trains, and in which precision."""

import torch

from neurokan.errors import InputError


def choose_device(wanted: str) -> torch.device:
    if wanted == "cpu" or (wanted == "auto" and not torch.cuda.is_available()):
        return torch.device("cpu")
    if not torch.cuda.is_available():
        raise InputError("training.device is cuda, but PyTorch sees no GPU here. Set it to auto or cpu.")
    return torch.device("cuda")


def has_native_bf16(device: torch.device) -> bool:
    """Emulated bf16 is many times slower than fp32, so only real instructions count."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return torch.cpu._is_avx512_bf16_supported()


def mixed_precision(device: torch.device) -> torch.autocast:
    return torch.autocast(device.type, torch.bfloat16, enabled=has_native_bf16(device))


def describe(device: torch.device) -> str:
    name = torch.cuda.get_device_name(device) if device.type == "cuda" else "CPU"
    return f"{name}, {'bf16' if has_native_bf16(device) else 'fp32'}"
