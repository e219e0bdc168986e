"""Running a network as fast as this machine can: torch on CUDA, and otherwise OpenVINO."""

import hashlib
import json
import sys
import tempfile
import threading
from collections import defaultdict
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import platformdirs
from numpy.typing import NDArray

from teamsheet.runtime.child import run_in_child
from teamsheet.runtime.device import has_cuda, is_arm, is_held_below_bfloat16
from teamsheet.runtime.quantisation import quantise
from teamsheet.runtime.threads import cores, parallel_jobs

if TYPE_CHECKING:
    import torch

# OpenVINO sends usage data on import unless its telemetry package is missing. This makes it appear to be missing.
sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]

Array = NDArray[Any]
Network = Callable[[Sequence[Array]], list[Array]]
Facts = dict[str, Any]
Build = Callable[[], tuple["torch.nn.Module", Sequence[Array], Facts]]
"""Returns a torch module, example inputs, and facts about the module to cache with it as JSON. It must pickle."""

_BINDINGS = threading.Lock()
"""OpenVINO's Python bindings can deadlock when two threads first hand them an array at the same moment."""


def load_network(key: object, build: Build, eight_bits: bool = False, any_size: bool = False) -> tuple[Network, Facts]:
    """Return the network that `build` makes, ready to run, and the facts about it.

    On a CPU it is converted to OpenVINO once and cached under `key`, so that later runs need no torch and no hub.
    `eight_bits` is for a network that starts with a ResNet. With `any_size`, its one input is pictures of any size.
    """
    if has_cuda():
        module, _, facts = build()
        return OnTorch(module, "cuda"), facts
    import openvino

    eight_bits = eight_bits and not is_arm()  # there OpenVINO only simulates integers, which is slower
    name = hashlib.sha256(repr((key, openvino.__version__, eight_bits)).encode()).hexdigest()[:16]
    folder = platformdirs.user_cache_path("teamsheet") / name
    if not folder.exists():
        convert = partial(_convert, build, eight_bits, any_size, folder)
        convert() if "torch" in sys.modules else run_in_child(convert)  # torch's memory would never be given back
    model = _core().read_model(folder / "model.xml")
    return _on_openvino(model), json.loads((folder / "facts.json").read_bytes())


def load_onnx(path: Path, shape: tuple[int, ...]) -> tuple[Network, Facts]:
    """A small network for inputs of this shape, and the metadata in its file. It always runs on the CPU."""
    model = _core().read_model(path)
    model.reshape(shape)
    about = model.get_rt_info("framework").astype(dict) if model.has_rt_info("framework") else {}
    return _on_openvino(model), {key: value.astype(str) for key, value in about.items()}


class OnTorch:
    """Runs a module with torch, in half precision on a GPU. Calls that arrive while it is busy run in batches."""

    def __init__(self, module: torch.nn.Module, device: str) -> None:
        self._module, self._device = module.to(device), device
        self._waiting: list[tuple[Sequence[Array], Future[list[Array]]]] = []
        self._busy = threading.Lock()

    def __call__(self, inputs: Sequence[Array]) -> list[Array]:
        answer: Future[list[Array]] = Future()
        self._waiting.append((inputs, answer))
        with self._busy:
            if not answer.done():
                by_shape = defaultdict(list)
                for call in [self._waiting.pop(0) for _ in range(len(self._waiting))]:
                    by_shape[call[0][0].shape].append(call)
                for calls in by_shape.values():
                    self._run(calls)
        return answer.result()

    def _run(self, calls: list[tuple[Sequence[Array], Future[list[Array]]]]) -> None:
        import torch

        try:
            batches = [torch.from_numpy(np.concatenate(parts)) for parts in zip(*(x for x, _ in calls), strict=True)]
            with torch.inference_mode(), torch.autocast(self._device, enabled=self._device == "cuda"):
                outputs = [
                    x.float().cpu().chunk(len(calls)) for x in self._module(*(b.to(self._device) for b in batches))
                ]
        except Exception as error:
            for _, answer in calls:
                answer.set_exception(error)
        else:
            for place, (_, answer) in enumerate(calls):
                answer.set_result([output[place].numpy() for output in outputs])


def _convert(build: Build, eight_bits: bool, any_size: bool, folder: Path) -> None:
    import openvino
    import torch

    module, example, facts = build()
    sides = [dict.fromkeys((1, 2), torch.export.Dim.AUTO)] if any_size else None
    with torch.no_grad():
        exported = torch.export.export(module, tuple(map(torch.tensor, example)), dynamic_shapes=sides)
        model = openvino.convert_model(exported, input=[(1, -1, -1, 3) if any_size else x.shape for x in example])
    if eight_bits:
        quantise(model, example, partial(_on_openvino, exactly=True))
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
        made = Path(scratch, "model")
        openvino.save_model(model, made / "model.xml", compress_to_fp16=False)
        (made / "facts.json").write_text(json.dumps(facts))
        if not folder.exists():
            made.rename(folder)


@cache
def _core() -> Any:
    """One for the life of the process, so that OpenVINO's CPU plug-in is never unloaded.

    The plug-in gives the thread that loads it a stack for signals, and frees that when it is unloaded. If another
    thread unloads it, the next Ctrl-C ends the process with a segmentation fault.
    """
    import openvino

    return openvino.Core()


def _on_openvino(source: Any, exactly: bool = False) -> Network:
    """Compile a converted model. Each calling thread gets its own request and stream, which maximises throughput."""
    options: dict[str, object] = {
        "NUM_STREAMS": parallel_jobs(),
        "INFERENCE_NUM_THREADS": cores(),
        "ENABLE_CPU_PINNING": False,
    }
    if exactly or is_held_below_bfloat16():
        options["INFERENCE_PRECISION_HINT"] = "f32"
    model = _core().compile_model(source, "CPU", options)
    own = threading.local()

    def run(inputs: Sequence[Array]) -> list[Array]:
        with _BINDINGS:
            if not hasattr(own, "request"):
                own.request = model.create_infer_request()
            own.request.start_async(list(inputs), share_inputs=True)
        own.request.wait()
        with _BINDINGS:
            return [output.data.copy() for output in own.request.output_tensors]

    return run
