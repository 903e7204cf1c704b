import numpy as np
import pytest
import torch
from cosinetr import InputError, _core
from cosinetr.training import resolve_settings
from cosinetr.training.augment import augment, crop
from cosinetr.training.data import EpochSampler
from cosinetr.training.depthwise import FastDepthwise
from cosinetr.training.settings import AugmentSettings
from scenes import scene


@pytest.mark.parametrize("seed", range(25))
def test_labels_stay_on_their_edges_through_every_geometric_change(seed):
    lines = np.array([[0, 130.0, 479, 190]])
    chances = AugmentSettings(flip=0.5, crop=0.7, quarter_turn=0.5, roll=0.5)
    pixels, moved = augment(scene(lines), lines, 160, chances, np.random.default_rng(seed))
    moved = _core.clip_lines(moved, (160, 160))
    edges = _core.refine_lines(pixels, moved)
    assert edges[0, 4] > 0.8
    assert np.abs(edges[:, :4] - moved).max() < 0.4


@pytest.mark.parametrize("degrees", [-89, -45, -3, 0, 20, 60])
@pytest.mark.parametrize("place", [0.0, 1.0])
def test_a_turned_crop_has_no_filled_corners(degrees, place):
    # Repeating the border would break the linear ramps.
    y, x = np.mgrid[:120, :200].astype(np.float32)
    part = crop(np.dstack([x, y]), np.zeros((0, 4)), degrees, 1, 1.1, np.full(2, place))[0]
    assert max(np.abs(np.diff(part, 2, axis=axis)).max() for axis in (0, 1)) < 0.1


@pytest.mark.parametrize(
    ("kernel", "stride", "padding"), [(3, 2, 1), (5, 1, 2), (5, 2, 2), (7, 2, 0), (5, 1, (0, 2))]
)
def test_the_fast_depthwise_gradients_are_the_ordinary_ones(kernel, stride, padding):
    conv = torch.nn.Conv2d(6, 6, kernel, stride, padding, groups=6).double()
    x = torch.randn(2, 6, 12, 15, dtype=torch.float64, requires_grad=True)
    with FastDepthwise():
        fast = conv(x)
    assert "Depthwise" in type(fast.grad_fn.next_functions[0][0]).__name__
    gradients = [
        torch.autograd.grad(y.sin().sum(), [x, *conv.parameters()]) for y in (fast, conv(x))
    ]
    torch.testing.assert_close(*gradients)


def test_processes_share_each_epoch_without_gaps():
    settings = resolve_settings(changes=["batch_size=4"])
    shares = [list(EpochSampler(21, settings, rank, 2, lambda: 3)) for rank in (0, 1)]
    assert [len(share) for share in shares] == [12, 12]
    assert {key for share in shares for key in share} == {(3, index) for index in range(21)}


def test_settings_are_layered(tmp_path):
    (config := tmp_path / "a.yaml").write_text("epochs: 7\nmodel:\n  queries: 5\n", "utf-8-sig")
    settings = resolve_settings("edge", config, ["epochs=9", "learning_rate=1e-3"])
    assert (settings.epochs, settings.learning_rate) == (9, 1e-3)
    assert (settings.model.queries, settings.model.wrap) == (5, True)


@pytest.mark.parametrize(
    ("change", "message"),
    [("epoch=3", "setting epoch:"), ("epochs", "KEY=VALUE"), ("model.heads=5", "do not divide")],
)
def test_a_bad_setting_is_named(change, message):
    with pytest.raises(InputError, match=message):
        resolve_settings(changes=[change])
