"""Models on the Hugging Face hub, each at one revision. Importing this needs no torch."""

import pickle
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TypeVar

import safetensors

from teamsheet.appearance.device import is_cuda_error
from teamsheet.match import TeamsheetError

Loaded = TypeVar("Loaded")
STUDENT_TRUNK = "timm/resnet18.a1_in1k"
MASK_TEACHER = "facebook/sam2.1-hiera-tiny"
REVISIONS = {
    "facebook/detr-resnet-50": "1d5f47bd3bdd2c4bbfa585418ffe6da5028b4c0b",
    "timm/resnet50.a1_in1k": "767268603ca0cb0bfe326fa87277f19c419566ef",
    STUDENT_TRUNK: "491b427b45c94c7fb0e78b5474cc919aff584bbf",
    MASK_TEACHER: "de431c4043854a71d8101e17995dfe596bf101a5",
}
"""The commits that the benchmarks were measured with."""


def revision_of(name: str) -> str:
    """The pinned one, or for a model of the user's choice the one that was first downloaded."""
    return REVISIONS.get(name) or download(name, "config.json").parent.name


def download(name: str, file: str = "model.safetensors") -> Path:
    from huggingface_hub import hf_hub_download

    return Path(from_hub(name, lambda: hf_hub_download(name, file, revision=REVISIONS.get(name))))


def timm_source(name: str) -> dict[str, str]:
    """For `timm.create_model`'s `pretrained_cfg_overlay`."""
    revision = REVISIONS.get(f"timm/{name}")
    return {"hf_hub_id": f"timm/{name}@{revision}"} if revision else {}


def from_hub(name: str, load: Callable[[], Loaded]) -> Loaded:
    """Load a model that may be on the Hugging Face hub. If it is in the cache, the hub is not contacted."""
    from huggingface_hub import constants as hub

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
        if is_cuda_error(error):
            raise
        cause = str(error).strip().partition("\n")[0]
        raise TeamsheetError(
            f"The model {name} could not be loaded. Check its name or file; a first use also needs the "
            f"internet. ({cause})"
        ) from error
