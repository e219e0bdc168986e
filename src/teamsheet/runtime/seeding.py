"""Seeding torch for repeatable training, without changing the caller's random state."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

import torch

from teamsheet.runtime.device import has_cuda

_ONE_AT_A_TIME = threading.RLock()


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Run a block with this seed and with gradients on. Threads take turns, since they share torch's generator."""
    with (
        _ONE_AT_A_TIME,
        torch.random.fork_rng(devices=[0] if torch.cuda.is_initialized() and has_cuda() else []),
        torch.enable_grad(),
    ):
        torch.manual_seed(seed)
        yield
