"""`make test-tensorrt` runs these through fake_driver.py, and `make gpu-check` on a real driver."""

import sys
from contextlib import closing

import double
import fake_driver
import pytest
from cosinetr.backends import gpu, tensorrt
from cosinetr.cuda import plugins
from cosinetr.deploy.engine import build_engine
from cosinetr.errors import CudaError, MissingExtraError


@pytest.fixture(params=gpu.ADAPTERS)
def device(request, monkeypatch):
    """Each adapter that works here, which engines then use too."""
    monkeypatch.setenv(gpu.SETTING, request.param)
    try:
        opened = gpu.open_device()
    except (MissingExtraError, CudaError) as error:
        pytest.skip(str(error))
    with closing(opened):
        yield opened


@pytest.fixture(scope="module")
def driver():
    """The fake driver, with the double in TensorRT's place."""
    library = fake_driver.loaded() or pytest.skip("needs the fake driver of `make test-tensorrt`")
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(sys.modules, "tensorrt", double)
        patch.setenv(plugins.LIBRARY_SETTING, __file__)  # the double only notes the name
        tensorrt.import_tensorrt.cache_clear()
        yield library
        tensorrt.import_tensorrt.cache_clear()


@pytest.fixture(scope="module")
def engine(driver, tmp_path_factory):
    build_engine("edge", path := tmp_path_factory.mktemp("engine") / "a.engine", precision="fp32")
    return path


@pytest.fixture
def events(driver):
    double.events.clear()
    return double.events
