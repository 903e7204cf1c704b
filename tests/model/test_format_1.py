"""What 0.1.0 stored still opens. `format_1/` holds the settings and metadata of its `edge`."""

import hashlib
from pathlib import Path

import safetensors.torch
from cosinetr import Detector
from cosinetr.model import CosineTR
from cosinetr.training import resolve_settings
from scenes import horizon, scene

STORED = Path(__file__).with_name("format_1")


def digest(value):
    return hashlib.sha256(repr(value).encode()).hexdigest()[:16]


def test_its_settings_still_mean_the_same_network_and_recipe():
    settings = resolve_settings(STORED / "settings.yaml")
    network = CosineTR(settings.model)
    shapes = sorted((name, list(tensor.shape)) for name, tensor in network.state_dict().items())
    assert digest(shapes) == "870f70f4c860de25"
    # A checkpoint's optimiser state goes by the parameters' order.
    assert digest([name for name, _ in network.named_parameters()]) == "99bd619142cb2789"
    assert not any([settings.frozen_levels, settings.frozen_statistics, settings.refine])


def test_its_models_open_and_their_lines_are_not_refined(tmp_path):
    network = CosineTR(resolve_settings(STORED / "settings.yaml").model)
    metadata = {"cosinetr": (STORED / "metadata.json").read_text()}
    safetensors.torch.save_file(network.state_dict(), tmp_path / "model.safetensors", metadata)
    detector = Detector(tmp_path, threshold=0)
    lines = detector(scene(horizon(0)))
    assert detector.info.format_version == 1
    assert len(lines)
    assert lines.support is None
