"""Choosing between CUDA and the CPU, and falling back to the CPU if CUDA fails. This can be imported without torch."""

import ctypes.util
import functools
import logging
import os
import platform
import warnings
from collections.abc import Callable

from teamsheet.base.errors import TeamsheetError

VARIABLE = "TEAMSHEET_DEVICE"
"""The environment variable that chooses the device. It is not a match setting, because it depends on the machine. Child
processes inherit it, so they also follow a fall-back to the CPU."""
DEVICES = ("auto", "cpu", "cuda")
_WITHOUT_BFLOAT16 = ("SSE41", "AVX", "AVX2", "AVX2_VNNI", "AVX512_CORE", "AVX512_CORE_VNNI")

log = logging.getLogger(__name__)


def chosen_device() -> str:
    device = os.environ.get(VARIABLE, "").strip().lower() or "auto"
    if device not in DEVICES:
        raise TeamsheetError(f"There is no device {device!r}. Choose from: {', '.join(DEVICES)}.")
    return device


def has_cuda() -> bool:
    if chosen_device() == "cpu":
        return False
    if fault := _cuda_fault():
        if chosen_device() == "cuda":
            raise TeamsheetError(f"CUDA was asked for, but cannot be used: {fault}")
        if _has_driver():
            _fall_back(fault)
    return not fault


def is_held_below_bfloat16() -> bool:
    """Whether ONEDNN_MAX_CPU_ISA limits this CPU to instructions without bfloat16.

    OpenVINO and PyTorch do not take that variable into account when they check what the CPU can do.
    """
    return os.environ.get("ONEDNN_MAX_CPU_ISA", "").upper() in _WITHOUT_BFLOAT16


def is_arm() -> bool:
    return platform.machine().lower() in ("arm64", "aarch64")


def on_any_device[Outcome](work: Callable[[], Outcome]) -> Outcome:
    """Call `work`, and call it again on the CPU if the device is `auto` and the GPU fails or runs out of memory.

    `work` must load its networks itself, so that the second call loads them on the CPU.
    """
    may_use_cuda = chosen_device() == "auto"
    try:
        return work()
    except RuntimeError as error:
        if not (may_use_cuda and is_cuda_error(error)):
            raise
        _fall_back(str(error))
    return work()


def is_cuda_error(error: BaseException) -> bool:
    """Tell a CUDA error by its message, since torch raises some of the same exception classes on a CPU."""
    return isinstance(error, RuntimeError) and any(word in str(error).upper() for word in ("CUDA", "CUDNN", "CUBLAS"))


def _fall_back(fault: str) -> None:
    if chosen_device() != "cpu":
        os.environ[VARIABLE] = "cpu"
        log.warning("Going on with the CPU, since the GPU cannot be used: %s.", fault.splitlines()[0].split(". ")[0])


@functools.cache
def _has_driver() -> bool:
    return any(ctypes.util.find_library(driver) for driver in ("cuda", "nvcuda"))


@functools.cache
def _cuda_fault() -> str | None:
    """Return why CUDA cannot be used, or None if it can.

    This runs a small computation, which is the only way to find out that a GPU is too old or too new for this torch.
    """
    if not _has_driver():  # so there is no need to spend seconds importing torch
        return "this machine has no NVIDIA driver"
    import torch

    with warnings.catch_warnings(action="ignore"):  # torch's own warning says the same at length
        if not torch.cuda.is_available():
            return "this build of PyTorch finds no card that it can use"
        try:
            ones = torch.ones(1, 1, 3, 3, device="cuda")
            (torch.nn.functional.conv2d(ones, ones) @ ones[..., :1, :]).sum().item()
        except RuntimeError as error:
            return str(error)
    return None
