"""A `Device` from pycuda, which has no CUDA graphs."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from importlib import import_module
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cosinetr.backends.gpu import NON_BLOCKING, Device, gpu_name
from cosinetr.errors import CudaError

try:
    driver: Any = import_module("pycuda.driver")
except ModuleNotFoundError:
    raise
except ImportError as error:  # it links the driver
    raise CudaError(f"no NVIDIA GPU can be used: {error}") from error


@cache
def _primary_context() -> tuple[Any, Any]:
    try:
        driver.init()
        device = driver.Device(0)
        return device, device.retain_primary_context()
    except driver.Error as error:
        raise CudaError(f"no NVIDIA GPU can be used: {error}") from error


class Adapter(Device):
    def __init__(self) -> None:
        device, self._context = _primary_context()
        processors = device.get_attribute(driver.device_attribute.MULTIPROCESSOR_COUNT)
        self.name = gpu_name(device.name(), processors)
        self.architecture = "sm_{}{}".format(*device.compute_capability())
        self._owned = ExitStack()
        # pycuda destroys an event with its last reference, which must go inside the context.
        self._events: list[Any] = []
        with self.current():
            self._stream = driver.Stream(NON_BLOCKING)
        self.stream = self._stream.handle

    @contextmanager
    def current(self) -> Iterator[None]:
        try:
            self._context.push()
            try:
                yield
            finally:
                driver.Context.pop()
        except driver.Error as error:
            raise CudaError(str(error)) from error

    def allocate(self, size: int) -> int:
        memory = driver.mem_alloc(size)
        self._owned.callback(memory.free)
        return int(memory)

    def pinned(self, size: int) -> NDArray[np.uint8]:
        array: Any = driver.pagelocked_empty(size, np.uint8)
        self._owned.callback(array.base.free)
        return np.asarray(array)

    def upload(self, to: int, source: NDArray[Any]) -> None:
        driver.memcpy_htod_async(to, source, self._stream)

    def download(self, to: NDArray[Any], source: int) -> None:
        driver.memcpy_dtoh_async(to, source, self._stream)

    def copy(self, to: int, source: int, size: int) -> None:
        driver.memcpy_dtod_async(to, source, size, self._stream)

    def event(self) -> int:
        self._events.append(driver.Event(driver.event_flags.DISABLE_TIMING))
        return len(self._events) - 1

    def record(self, event: int) -> None:
        self._events[event].record(self._stream)

    def wait(self, event: int) -> None:
        self._events[event].synchronize()

    def synchronize_all(self) -> None:
        driver.Context.synchronize()

    def synchronize(self, stream: int) -> None:
        # pycuda cannot wrap another library's stream.
        (self._stream if stream == self.stream else driver.Context).synchronize()

    def close(self) -> None:
        if self._stream is not None:
            with self.current(), self._owned:
                with suppress(driver.Error):  # after a fault on the device, every call repeats it
                    self._stream.synchronize()
                self._stream, self._events = None, []
