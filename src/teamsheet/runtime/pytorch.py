"""What every pretrained torch network needs: a device, safe loading and ImageNet's input scale."""

from collections.abc import Sequence
from pathlib import Path

import safetensors.torch
import torch

from teamsheet.runtime.device import has_cuda, is_held_below_bfloat16

IMAGENET_MEAN = (0.485, 0.456, 0.406)
IMAGENET_STD = (0.229, 0.224, 0.225)


def best_device() -> torch.device:
    return torch.device("cuda" if has_cuda() else "cpu")


def mixed_precision() -> torch.autocast:
    """Autocast to bfloat16 if the hardware supports it. Emulated bfloat16 is many times slower than float32."""
    if has_cuda():
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = bool(torch.cpu.get_capabilities().get("avx512_bf16")) and not is_held_below_bfloat16()
    return torch.autocast(best_device().type, torch.bfloat16, enabled=native)


def normalise(
    pictures: torch.Tensor, mean: Sequence[float] = IMAGENET_MEAN, std: Sequence[float] = IMAGENET_STD
) -> torch.Tensor:
    """Turn RGB bytes of shape (n, height, width, 3) into normalised floats of shape (n, 3, height, width)."""
    shift, scale = (torch.tensor(x, device=pictures.device).view(1, 3, 1, 1) * 255 for x in (mean, std))
    return (pictures.permute(0, 3, 1, 2).float() - shift) / scale


def read_weights(path: Path) -> dict[str, torch.Tensor]:
    """A checkpoint's tensors. Nothing in the file is run."""
    if path.suffix == ".safetensors":
        return safetensors.torch.load_file(path)
    stored = torch.load(path, map_location="cpu", weights_only=True)
    stored = stored.get("state_dict", stored.get("model", stored))
    return {key.removeprefix("module."): value for key, value in stored.items()}
