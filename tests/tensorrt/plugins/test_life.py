"""Each plugin from its creation to `enqueue`, driven by harness.cpp."""

import os
import subprocess
from pathlib import Path

import emulation
import numpy as np
import pytest
import torch
from checks import assert_matches
from cosinetr import _core
from cosinetr.cuda import SOURCE_DIR, find_toolkits, kernel_sources
from cosinetr.cuda.plugins import PLUGIN_DIR, plugin_library
from cosinetr.ops import reference

HERE = Path(__file__).resolve().parent
HOUGH, BILATERAL = "CosinetrDeepHough", "CosinetrBilateralAttention"


def build_for_emulator(folder, headers):
    kernels = emulation.build(kernel_sources(), sanitize=True)
    includes = [f"-I{each}" for each in (HERE, emulation.EMULATOR_DIR, SOURCE_DIR)]
    command = [
        emulation.COMPILER,
        "-std=c++17",
        "-Wall",
        "-Wextra",
        "-Werror",
        "-fsanitize=address",
    ]
    command += [*includes, "-isystem", headers]
    library, harness = folder / "plugins.so", folder / "harness"
    adapters = "-shared", "-fPIC", PLUGIN_DIR / "library.cpp"
    subprocess.run([*command, *adapters, kernels, "-o", library], check=True)
    subprocess.run([*command, HERE / "harness.cpp", kernels, "-ldl", "-o", harness], check=True)
    return harness, library


def build_for_gpu(folder, headers, architecture):
    # Of PyTorch's version of CUDA, which the driver is known to run.
    toolkit = find_toolkits(int(torch.version.cuda.split(".")[0]))[0]
    flags = "-std=c++17", f"-isystem={headers}", f"-L{toolkit.root / 'lib'}", "-ldl"
    subprocess.run(
        [toolkit.nvcc, *flags, HERE / "harness.cpp", "-o", folder / "harness"], check=True
    )
    return folder / "harness", plugin_library(architecture)


@pytest.fixture(scope="module", params=["emulator", pytest.param("device", marks=pytest.mark.gpu)])
def harness(request, headers, tmp_path_factory):
    folder = tmp_path_factory.mktemp("harness")
    if request.param == "emulator":
        return build_for_emulator(folder, headers)
    return build_for_gpu(folder, headers, request.getfixturevalue("gpu_architecture"))


@pytest.fixture
def live(harness, tmp_path):
    """The plugin's output, or with `refused` what was printed."""

    def run(plugin, x, fields, refused=False):
        command = [*harness, plugin, x.dtype.name, *map(str, x.shape)]
        x.tofile(tmp_path / "input")
        for name, values in fields.items():
            np.asarray(values).tofile(tmp_path / name)
            command += [name, np.asarray(values).dtype.name]
        options = {"ASAN_OPTIONS": "detect_stack_use_after_return=0"}
        result = subprocess.run(
            command, cwd=tmp_path, env=os.environ | options, capture_output=True, text=True
        )
        assert result.returncode == (3 if refused else 0), result.stderr
        if refused:
            return result.stderr
        shape = list(map(int, result.stdout.split()))
        return torch.from_numpy(np.fromfile(tmp_path / "output", x.dtype).reshape(shape))

    return run


def random(shape, dtype=np.float32):
    return np.random.default_rng(0).standard_normal(shape).astype(dtype)


def exact(op, x, *settings):
    return op(torch.from_numpy(x).double().permute(0, 3, 1, 2), *settings).permute(0, 2, 3, 1)


def hough_fields(height, width, angles, offsets, dtype=np.int32):
    sizes = {"height": height, "width": width, "angles": angles, "offsets": offsets}
    fields = sizes | {"bins": _core.hough_bins(*sizes.values())}
    return {name: np.asarray(values, dtype) for name, values in fields.items()}


@pytest.mark.parametrize("dtype", [np.float32, np.float16])
@pytest.mark.parametrize(
    ("shape", "bins", "field_type"),
    [((2, 10, 10, 48), (64, 14), np.int32), ((3, 7, 13, 5), (9, 11), np.int64)],
)
def test_hough(live, shape, bins, field_type, dtype):
    x = random(shape, dtype)
    found = live(HOUGH, x, hough_fields(*shape[1:3], *bins, field_type))
    assert_matches(found, exact(reference.deep_hough, x, *bins))


@pytest.mark.parametrize("dtype", [np.float32, np.float16])
@pytest.mark.parametrize(
    ("shape", "settings"),
    [((2, 4, 14, 48), np.float32([0.875, 1])), ((3, 5, 19, 3), np.float64([2.5, -1]))],
)
def test_bilateral_attention(live, shape, settings, dtype):
    x = random(shape, dtype)
    found = live(BILATERAL, x, dict(zip(("sigma", "sign"), settings, strict=True)))
    assert_matches(found, exact(reference.bilateral_attention, x, *settings.tolist()))


@pytest.mark.parametrize(
    ("plugin", "changes", "reason"),
    [
        (HOUGH, {"angles": None}, "angles is missing"),
        (HOUGH, {"angles": 3.0}, "angles has the wrong type"),
        (HOUGH, {"offsets": 0}, "offsets must be 1 to 65535"),
        (HOUGH, {"height": 2**40}, "height must be 1 to 65535"),
        (HOUGH, {"bins": [0] * 59}, "bins needs 60 value(s)"),
        (HOUGH, {"bins": [6] * 60}, "a bin is not an offset"),
        (HOUGH, {"bins": [-1] * 60}, "a bin is not an offset"),
        (HOUGH, {"height": 5, "width": 4}, "not those of the bin table"),
        (BILATERAL, {"sigma": np.nan}, "sigma must be positive"),
        (BILATERAL, {"sign": 0.5}, "sign must be +1 or -1"),
        (BILATERAL, {"sign": [1.0, 1.0]}, "sign needs 1 value(s)"),
    ],
)
def test_bad_fields_are_refused_with_a_reason(live, plugin, changes, reason):
    good = hough_fields(4, 5, 3, 6) if plugin == HOUGH else {"sigma": 1.0, "sign": 1.0}
    fields = {name: value for name, value in (good | changes).items() if value is not None}
    assert reason in live(plugin, random((1, 4, 5, 2)), fields, refused=True)


def test_integer_input_is_refused(live):
    x = random((1, 4, 5, 2), np.int32)
    assert "must be FP32 or FP16" in live(BILATERAL, x, {"sigma": 1.0, "sign": 1.0}, refused=True)
