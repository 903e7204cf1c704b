"""A `Device` from NVIDIA's cuda-bindings."""

import ctypes
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from importlib import import_module
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cosinetr.backends.gpu import NON_BLOCKING, Device, gpu_name
from cosinetr.errors import CudaError

driver: Any = import_module("cuda.bindings.driver")


def _call(name: str, *arguments: Any) -> Any:
    status, *results = getattr(driver, name)(*arguments)
    if status != driver.CUresult.CUDA_SUCCESS:
        raise CudaError(f"{name} failed: {status.name}")
    return results[0] if results else None


@cache
def _primary_context() -> tuple[Any, Any]:
    try:
        _call("cuInit", 0)
    except RuntimeError as error:  # also what a missing driver raises
        raise CudaError(f"no NVIDIA GPU can be used: {str(error).splitlines()[0]}") from error
    device = _call("cuDeviceGet", 0)
    return device, _call("cuDevicePrimaryCtxRetain", device)


class Adapter(Device):
    def __init__(self) -> None:
        device, self._context = _primary_context()
        model = _call("cuDeviceGetName", 256, device).split(b"\0")[0].decode()
        attribute = driver.CUdevice_attribute
        major, minor, processors = (
            _call("cuDeviceGetAttribute", which, device)
            for which in (
                attribute.CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR,
                attribute.CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR,
                attribute.CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT,
            )
        )
        self.name = gpu_name(model, processors)
        self.architecture = f"sm_{major}{minor}"
        self._owned, self._open = ExitStack(), True
        with self.current():
            self.stream = int(self._own("cuStreamDestroy", _call("cuStreamCreate", NON_BLOCKING)))

    def _own(self, free: str, handle: Any) -> Any:
        self._owned.callback(getattr(driver, free), handle)
        return handle

    @contextmanager
    def current(self) -> Iterator[None]:
        _call("cuCtxPushCurrent", self._context)
        try:
            yield
        finally:
            driver.cuCtxPopCurrent()

    def allocate(self, size: int) -> int:
        return int(self._own("cuMemFree", _call("cuMemAlloc", size)))

    def pinned(self, size: int) -> NDArray[np.uint8]:
        address = self._own("cuMemFreeHost", _call("cuMemHostAlloc", size, 0))
        return np.ctypeslib.as_array((ctypes.c_uint8 * size).from_address(int(address)))

    def upload(self, to: int, source: NDArray[Any]) -> None:
        _call("cuMemcpyHtoDAsync", to, source.ctypes.data, source.nbytes, self.stream)

    def download(self, to: NDArray[Any], source: int) -> None:
        _call("cuMemcpyDtoHAsync", to.ctypes.data, source, to.nbytes, self.stream)

    def copy(self, to: int, source: int, size: int) -> None:
        _call("cuMemcpyDtoDAsync", to, source, size, self.stream)

    def event(self) -> Any:
        untimed = int(driver.CUevent_flags.CU_EVENT_DISABLE_TIMING)
        return self._own("cuEventDestroy", _call("cuEventCreate", untimed))

    def record(self, event: Any) -> None:
        _call("cuEventRecord", event, self.stream)

    def wait(self, event: Any) -> None:
        _call("cuEventSynchronize", event)

    def synchronize(self, stream: int) -> None:
        _call("cuStreamSynchronize", stream)

    def synchronize_all(self) -> None:
        _call("cuCtxSynchronize")

    def capture(self, work: Callable[[], None]) -> Callable[[], None] | None:
        mode = driver.CUstreamCaptureMode.CU_STREAM_CAPTURE_MODE_THREAD_LOCAL
        try:
            _call("cuStreamBeginCapture", self.stream, mode)
            try:
                work()
            finally:
                graph = self._own("cuGraphDestroy", _call("cuStreamEndCapture", self.stream))
            ready = self._own("cuGraphExecDestroy", _call("cuGraphInstantiate", graph, 0))
        except CudaError:
            return None
        return lambda: _call("cuGraphLaunch", ready, self.stream)

    def close(self) -> None:
        if self._open:
            self._open = False
            # Statuses are not checked: after a fault on the device, every call repeats it.
            with self.current(), self._owned:
                driver.cuStreamSynchronize(self.stream)
