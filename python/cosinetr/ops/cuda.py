"""The route of CUDA tensors: the kernels where they can be had, and otherwise the references."""

import logging
import os
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

import torch
from torch import Tensor

from cosinetr.cuda import load_kernels
from cosinetr.errors import BuildError, CudaError, InputError
from cosinetr.ops import library, reference
from cosinetr.ops.cuda_kernels import DTYPES, KernelOps

logger = logging.getLogger(__name__)

SETTING = "COSINETR_CUDA_KERNELS"
"""`auto` falls back to the references, `require` raises instead, and `off` always takes them."""

# Each name is also that of the op's reference and of its method in KernelOps.
OPS = {
    "deep_hough": library.hough_op,
    "deep_hough_backward": library.hough_backward_op,
    "bilateral_attention": library.attention_op,
    "bilateral_attention_backward": library.attention_backward_op,
}


class Choice(NamedTuple):
    """A device's kernels, or why it has none."""

    kernels: KernelOps | None
    reason: str = ""


_choices: dict[torch.device, Choice] = {}
_choices_lock = threading.Lock()


def choose(device: torch.device) -> Choice:
    """Decide once for each device, compiling the kernels if need be."""
    with _choices_lock:
        if device not in _choices:
            _choices[device] = _decide(device)
        return _choices[device]


def _decide(device: torch.device) -> Choice:
    mode = os.environ.get(SETTING) or "auto"
    if mode not in ("auto", "require", "off"):
        raise InputError(f"{SETTING} must be auto, require or off, not {mode!r}")
    if mode == "off":
        return Choice(None, f"{SETTING} is off")
    try:
        kernels = load(device)
        # A new thread has none of the caller's autocast, dispatch modes or autograd hooks.
        with ThreadPoolExecutor(1) as thread:
            thread.submit(self_test, kernels).result()
    except (BuildError, CudaError) as error:
        if mode == "require":
            raise
        if not any(choice.reason == str(error) for choice in _choices.values()):
            logger.warning(
                "cosinetr is using its slower reference ops on the GPU: %s\n"
                "`cosinetr doctor` shows what was found.",
                error,
            )
        return Choice(None, str(error))
    return Choice(kernels)


def architecture(device: torch.device) -> str:
    """The device's name for nvcc, such as `sm_87`."""
    major, minor = torch.cuda.get_device_capability(device)
    return f"sm_{major}{minor}"


def load(device: torch.device) -> KernelOps:
    """Compile and load the kernels for `device`. Raises `BuildError`."""
    if torch.version.cuda is None:
        raise BuildError("this PyTorch is not built for NVIDIA's CUDA")
    with torch.cuda.device(device):
        if torch.cuda.is_current_stream_capturing():
            raise RuntimeError("run cosinetr's ops once before capturing them in a CUDA graph")
        # The driver runs PyTorch's major version of CUDA, and perhaps no later one.
        major = int(torch.version.cuda.split(".")[0])
        return KernelOps(load_kernels(architecture(device), major), device)


def self_test(kernels: KernelOps) -> None:
    """Raise `BuildError` unless every op agrees with its reference on a small input.

    Each machine makes its own build, with a compiler and for a GPU that we may never have tried.
    """
    values = torch.arange(2 * 16 * 9 * 21, dtype=torch.float64, device="cpu").square().sin()
    for dtype in DTYPES:
        x, grad = values.view(2, 1, 16, 9, 21).to(dtype)
        cases: list[tuple[list[Tensor], tuple[float, float]]] = [
            ([x], (40, 10)),
            ([grad], (18, 23)),
            ([x], (1.5, 1.0)),
            ([x, grad], (1.5, 1.0)),
        ]
        for name, (tensors, settings) in zip(OPS, cases, strict=True):
            exact = getattr(reference, name)(*(each.double() for each in tensors), *settings)
            actual = getattr(kernels, name)(
                *(each.to(kernels.device) for each in tensors), *settings
            )
            error = float((actual.cpu().double() - exact).abs().max() / exact.abs().max())
            if not error <= max(torch.finfo(dtype).eps, 1e-5):
                raise BuildError(
                    f"{name} in {kernels.library.path} failed its self-test for {dtype}, with a "
                    f"relative error of {error:.2g}; please report this"
                )


def register(device_type: str) -> None:
    """Send tensors of `device_type` along this module's route."""
    for name, op in OPS.items():
        op.register_kernel(device_type, _route(name))


def _route(name: str) -> Callable[..., Tensor]:
    def run(first: Tensor, *rest: Any) -> Tensor:
        if first.dtype in DTYPES and (kernels := choose(first.device).kernels):
            result: Tensor = getattr(kernels, name)(first, *rest)
            return result
        *others, one_setting, another = rest
        return library.by_reference(
            getattr(reference, name), [first, *others], one_setting, another
        )

    return run


register("cuda")
