"""The real compiler, through the product's own build. CUDA_HOME chooses another toolkit."""

import ctypes.util
import subprocess

import pytest
from cosinetr.cuda import (
    KernelLibrary,
    build_library,
    find_toolkits,
    kernel_sources,
)
from cosinetr.cuda.library import BilateralParams, Dtype
from cosinetr.errors import BuildError, CudaError

# Any warning is then an error, and a spill or any other use of local memory is a warning.
STRICT = [
    "--Werror=all-warnings",
    "-Xptxas=--warn-on-spills,--warn-on-local-memory-usage,--warning-as-error",
    "-Xcompiler=-Wall,-Wextra",
]


@pytest.fixture(scope="module")
def toolkit(tmp_path_factory):
    found = find_toolkits()
    assert found, "no nvcc: install the cuda extra"
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("COSINETR_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield found[0]


def build(toolkit, architecture):
    return build_library("kernels", kernel_sources(), toolkit, architecture, STRICT)


@pytest.mark.parametrize("architecture", ["sm_75", "sm_87", "sm_90", "sm_110"])
def test_compiles_without_spills(architecture, toolkit):
    if architecture == "sm_110" and toolkit.version < (13,):
        pytest.skip("sm_110 needs CUDA 13")
    assert b"hough_gather" in build(toolkit, architecture).read_bytes()


def test_a_spill_would_fail(toolkit, tmp_path):
    source = tmp_path / "spill.cu"
    source.write_text("""
        __global__ void __launch_bounds__(1024) spill(volatile float* x) {
          float held[100];
          _Pragma("unroll") for (int i = 0; i < 100; ++i) held[i] = x[i];
          _Pragma("unroll") for (int i = 0; i < 100; ++i) x[i] = held[99 - i];
        }""")
    with pytest.raises(BuildError, match="spilled"):
        build_library("spill", [source], toolkit, "sm_90", STRICT)


def test_exports_only_its_interface(toolkit):
    """A CUDA runtime that leaked from it could be mixed up with PyTorch's."""
    command = ["nm", "--dynamic", "--just-symbols", build(toolkit, "sm_90")]
    symbols = subprocess.check_output(command, text=True).split()
    assert "cosinetr_hough_forward" in symbols
    assert not [name for name in symbols if name.lstrip("_").startswith("cuda")]


@pytest.mark.skipif(bool(ctypes.util.find_library("cuda")), reason="this machine has a driver")
def test_without_a_driver_it_loads_and_reports_errors(toolkit):
    library = KernelLibrary(build(toolkit, "sm_90"))
    with pytest.raises(CudaError, match="driver"):
        library.check_device()
    with pytest.raises(CudaError, match="driver"):
        library.bilateral_forward(BilateralParams(1, 1, 8, 8, 1.0, 1), 256, 512, Dtype.FP16, 0)
