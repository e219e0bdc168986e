"""What every pretrained torch network needs: a device, safe loading and ImageNet's input scale."""

import pickle
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TypeVar

import safetensors.torch
import torch
from huggingface_hub import constants as hub

from teamsheet.match import TeamsheetError

Loaded = TypeVar("Loaded")
IMAGENET_MEAN = (0.485, 0.456, 0.406)
IMAGENET_STD = (0.229, 0.224, 0.225)


def best_device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def mixed_precision() -> torch.autocast:
    """bfloat16, unless it would be emulated, which is many times slower than single precision."""
    on_cpu = torch.cpu._is_avx512_bf16_supported() and torch.ops.mkldnn._is_mkldnn_bf16_supported()
    native = torch.cuda.is_bf16_supported() if torch.cuda.is_available() else on_cpu
    return torch.autocast(best_device().type, torch.bfloat16, enabled=native)


def normalise(
    pictures: torch.Tensor, mean: Sequence[float] = IMAGENET_MEAN, std: Sequence[float] = IMAGENET_STD
) -> torch.Tensor:
    """From bytes, (n, height, width, 3), to what a network takes, (n, 3, height, width)."""
    shift, scale = (torch.tensor(x, device=pictures.device).view(1, 3, 1, 1) * 255 for x in (mean, std))
    return (pictures.permute(0, 3, 1, 2).float() - shift) / scale


def read_weights(path: Path) -> dict[str, torch.Tensor]:
    """A checkpoint's tensors. Nothing in the file is run."""
    if path.suffix == ".safetensors":
        return safetensors.torch.load_file(path)
    stored = torch.load(path, map_location="cpu", weights_only=True)
    stored = stored.get("state_dict", stored.get("model", stored))
    return {key.removeprefix("module."): value for key, value in stored.items()}


def from_hub(name: str, load: Callable[[], Loaded]) -> Loaded:
    """Load a model that may be on the Hugging Face hub. If it is in the cache, the hub is not contacted."""
    was_offline, hub.HF_HUB_DISABLE_TELEMETRY = hub.HF_HUB_OFFLINE, True
    with loading(name):
        try:
            hub.HF_HUB_OFFLINE = True
            with suppress(OSError):
                return load()
        finally:
            hub.HF_HUB_OFFLINE = was_offline
        return load()


@contextmanager
def loading(name: str) -> Iterator[None]:
    """Turn the many ways in which a model fails to load into one message."""
    try:
        yield
    except pickle.UnpicklingError as error:
        raise TeamsheetError(f"{name} holds more than tensors. Save the model's state_dict alone.") from error
    except (OSError, RuntimeError, ValueError, EOFError, safetensors.SafetensorError) as error:
        cause = str(error).strip().partition("\n")[0]
        raise TeamsheetError(
            f"The model {name} could not be loaded. Check its name or file; a first use also needs the "
            f"internet. ({cause})"
        ) from error
