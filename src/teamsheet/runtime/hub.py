"""Loading models from the Hugging Face hub at pinned revisions. This can be imported without torch."""

import pickle
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any

import safetensors

from teamsheet.base.errors import TeamsheetError
from teamsheet.runtime.device import is_cuda_error

STUDENT_TRUNK = "timm/resnet18.a1_in1k"
MASK_TEACHER = "facebook/sam2.1-hiera-tiny"
REVISIONS = {
    "facebook/detr-resnet-50": "1d5f47bd3bdd2c4bbfa585418ffe6da5028b4c0b",
    "timm/resnet50.a1_in1k": "767268603ca0cb0bfe326fa87277f19c419566ef",
    STUDENT_TRUNK: "491b427b45c94c7fb0e78b5474cc919aff584bbf",
    MASK_TEACHER: "de431c4043854a71d8101e17995dfe596bf101a5",
}
"""The commits that the benchmarks were measured with."""
_LONGEST_TIMEOUT = 2**31 // 1000
"""In seconds. The hub's client fails on a longer one, since the system takes it as milliseconds in 32 bits."""


def revision_of(name: str) -> str:
    """The pinned revision. For a model of the user's choice, it is the one that was first downloaded."""
    return REVISIONS.get(name) or download(name, "config.json").parent.name


def download(name: str, file: str = "model.safetensors") -> Path:
    """Return the path of one of a model's files in the cache, after downloading it if it is not there."""
    from huggingface_hub import hf_hub_download

    return Path(_cached_or_downloaded(name, partial(hf_hub_download, name, file)))


def load_transformers(kind: Any, name: str) -> Any:
    """A model or processor of this transformers class, from the hub or a folder. No code that comes with it is run."""
    import transformers

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    return _cached_or_downloaded(name, partial(kind.from_pretrained, name, trust_remote_code=False))


def load_timm(name: str, pretrained: bool = True, **options: Any) -> Any:
    """A timm model by name. We fetch its weights, since timm would contact the hub even for cached ones."""
    import timm

    name = name.removeprefix("timm/")
    with loading(name):
        if pretrained:
            source = timm.models.get_pretrained_cfg(name, allow_unregistered=False)
            if source and source.hf_hub_id:
                options["pretrained_cfg_overlay"] = {"file": str(download(source.hf_hub_id))}
        return timm.create_model(name, pretrained, **options)


def _cached_or_downloaded(name: str, load: Callable[..., Any]) -> Any:
    """The hub is contacted only if the cache lacks the model."""
    from huggingface_hub import constants

    constants.HF_HUB_DISABLE_TELEMETRY = True
    constants.HF_HUB_ETAG_TIMEOUT = min(constants.HF_HUB_ETAG_TIMEOUT, _LONGEST_TIMEOUT)
    revision = REVISIONS.get(name, "main")
    with loading(name):
        with suppress(OSError):
            return load(revision=revision, local_files_only=True)
        return load(revision=revision)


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
