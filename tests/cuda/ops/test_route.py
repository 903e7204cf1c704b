"""Choosing between the kernels and the references."""

import pytest
import torch
from checks import DTYPES, check_against_reference, random
from cosinetr import ops
from cosinetr.errors import BuildError, InputError
from cosinetr.ops import cuda, reference


@pytest.fixture
def undecided(monkeypatch, device):
    monkeypatch.setattr(cuda, "_choices", {})
    monkeypatch.delenv(cuda.SETTING, raising=False)


@pytest.fixture
def no_compiler(undecided, monkeypatch):
    def load(device):
        raise BuildError("no nvcc was found")

    monkeypatch.setattr(cuda, "load", load)


def check_both_ops(dtype, device):
    x = random((2, 8, 6, 10), dtype, device)
    check_against_reference(
        lambda x: ops.deep_hough(x, 5, 9), lambda x: reference.deep_hough(x, 5, 9), x
    )
    check_against_reference(
        lambda h: ops.bilateral_attention(h, 1.5),
        lambda h: reference.bilateral_attention(h, 1.5),
        x,
    )


@pytest.mark.parametrize("name", cuda.OPS)
def test_cuda_tensors_have_their_own_kernel(name):
    assert torch._C._dispatch_has_kernel_for_dispatch_key(f"cosinetr::{name}", "CUDA")


def test_every_op_reaches_its_launcher(kernels, device, monkeypatch):
    check_both_ops(torch.float32, device)  # so that the self-test is not counted
    launchers = ["hough_forward", "hough_backward", "bilateral_forward", "bilateral_backward"]
    called = []
    for name in launchers:
        launcher = getattr(kernels.library, name)
        monkeypatch.setattr(
            kernels.library,
            name,
            lambda *a, name=name, run=launcher: (called.append(name), run(*a)),
        )
    check_both_ops(torch.float32, device)
    assert called == launchers


@pytest.mark.parametrize("dtype", DTYPES.values(), ids=DTYPES)
def test_without_a_compiler_the_references_run_and_say_so_once(dtype, no_compiler, device, caplog):
    check_both_ops(dtype, device)
    assert cuda.choose(torch.device("cuda", 7)).kernels is None
    (record,) = caplog.records
    assert "reference ops on the GPU: no nvcc was found" in record.getMessage()


def test_require_raises_instead(no_compiler, device, monkeypatch):
    monkeypatch.setenv(cuda.SETTING, "require")
    with pytest.raises(BuildError, match="no nvcc"):
        check_both_ops(torch.float32, device)


def test_off_never_loads_and_is_silent(no_compiler, device, monkeypatch, caplog):
    monkeypatch.setenv(cuda.SETTING, "off")
    check_both_ops(torch.float32, device)
    assert cuda.choose(device) == (None, f"{cuda.SETTING} is off")
    assert not caplog.records


def test_an_unknown_setting_is_refused(undecided, device, monkeypatch):
    monkeypatch.setenv(cuda.SETTING, "yes")
    with pytest.raises(InputError, match="auto, require or off, not 'yes'"):
        cuda.choose(device)


@pytest.mark.parametrize("fault", [1.001, torch.nan])
def test_a_build_that_computes_wrongly_is_not_used(fault, undecided, kernels, device, monkeypatch):
    right = kernels.deep_hough_backward
    monkeypatch.setattr(kernels, "deep_hough_backward", lambda *a: right(*a) * fault)
    monkeypatch.setattr(cuda, "load", lambda device: kernels)
    check_both_ops(torch.float32, device)
    assert "failed its self-test" in cuda.choose(device).reason


@pytest.mark.parametrize("context", [torch.inference_mode, torch.autograd.graph.save_on_cpu])
def test_the_first_call_may_come_in_any_mode(context, undecided, device):
    x = random((1, 8, 4, 4), torch.float16, device)
    random_state = torch.get_rng_state()
    with context(), torch.autocast(device.type, torch.bfloat16):
        ops.deep_hough(x, 3, 3)
    assert cuda.choose(device).kernels is not None
    assert torch.equal(torch.get_rng_state(), random_state)
