"""Running a network as fast as this machine can: torch on CUDA, and otherwise OpenVINO."""

import ctypes.util
import os
import sys
import threading
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from numpy.typing import NDArray

# Importing OpenVINO reports usage unless its telemetry package is missing, so make it so.
sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]
import openvino  # noqa: E402

if TYPE_CHECKING:
    import torch

VERSION: str = openvino.__version__
Network = Callable[[NDArray[Any]], list[NDArray[Any]]]


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def has_cuda() -> bool:
    """Without a driver there is no need to spend seconds importing torch to ask."""
    if not any(ctypes.util.find_library(driver) for driver in ("cuda", "nvcuda")):
        return False
    import torch

    return torch.cuda.is_available()


def on_torch(module: "torch.nn.Module", device: str = "cuda") -> Network:
    import torch

    module = module.to(device)

    def run(batch: NDArray[Any]) -> list[NDArray[Any]]:
        with torch.inference_mode(), torch.autocast(device, enabled=device == "cuda"):
            return [output.float().cpu().numpy() for output in module(torch.tensor(batch, device=device))]

    return run


def convert(module: "torch.nn.Module", example: NDArray[Any], path: Path) -> None:
    """Write the module as an OpenVINO model for inputs shaped like the example."""
    import torch

    with torch.no_grad(), warnings.catch_warnings(action="ignore"):  # the tracer's, of shapes that are fixed
        model = openvino.convert_model(module, example_input=torch.tensor(example), input=[example.shape])
    openvino.save_model(model, path, compress_to_fp16=False)


def on_openvino(path: Path) -> Network:
    """Each calling thread's request runs on one core, which gives the most pictures a second."""
    streams = min(cores(), 8)
    options = {"NUM_STREAMS": streams, "INFERENCE_NUM_THREADS": cores(), "ENABLE_CPU_PINNING": False}
    model = openvino.Core().compile_model(path, "CPU", options)
    own = threading.local()

    def run(batch: NDArray[Any]) -> list[NDArray[Any]]:
        if not hasattr(own, "request"):
            own.request = model.create_infer_request()
        own.request.start_async([batch], share_inputs=True)
        own.request.wait()
        return [output.data.copy() for output in own.request.output_tensors]

    return run
