"""The contract of a `Device`, for every adapter."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import numpy as np
import pytest
from cosinetr.backends import gpu
from cosinetr.errors import CudaError, InputError

pytestmark = pytest.mark.gpu

PATTERN = np.arange(251, dtype=np.uint8)


def round_trip(device):
    with device.current():
        sent, received = device.pinned(251), device.pinned(251)
        first, second, event = device.allocate(251), device.allocate(251), device.event()
        sent[:], received[:] = PATTERN, 0
        device.upload(first, sent)
        device.copy(second, first, 251)
        device.download(received, second)
        device.record(event)
        device.wait(event)
        return received.copy()


def test_copies_keep_their_order(device):
    assert device.name
    assert device.architecture.removeprefix("sm_").isdigit()
    assert device.stream > 2  # none of the default streams
    np.testing.assert_array_equal(round_trip(device), PATTERN)


def test_another_thread_can_use_it(device):
    with ThreadPoolExecutor(1) as pool:
        np.testing.assert_array_equal(pool.submit(round_trip, device).result(), PATTERN)


def test_it_waits_for_another_stream(device):
    with closing(gpu.open_device()) as other, device.current():
        address, received = other.allocate(251), np.zeros_like(PATTERN)
        other.upload(address, PATTERN)
        device.synchronize(other.stream)
        device.download(received, address)
        device.synchronize(device.stream)
    np.testing.assert_array_equal(received, PATTERN)


def test_a_graph_reads_its_buffers_when_it_is_launched(device):
    with device.current():
        first, second, received = device.allocate(251), device.allocate(251), device.pinned(251)
        launch = device.capture(lambda: device.copy(second, first, 251))
        if type(device).capture is gpu.Device.capture:
            pytest.skip("this adapter has no CUDA graphs")
        device.upload(first, PATTERN)
        launch()
        device.download(received, second)
        device.synchronize(device.stream)
        np.testing.assert_array_equal(received, PATTERN)


def test_a_failed_capture_or_allocation_leaves_it_usable(device):
    with device.current():
        assert device.capture(lambda: device.synchronize(device.stream)) is None
    with pytest.raises(CudaError), device.current():
        device.allocate(2**60)
    np.testing.assert_array_equal(round_trip(device), PATTERN)
    device.close()


def test_an_unknown_adapter():
    with pytest.raises(InputError, match="cuda-bindings or pycuda"):
        gpu.open_device("cupy")
