"""From an image to one feature map per decoding stage (section 3.1, step 1)."""

from collections.abc import Sequence
from pathlib import Path

import timm
import torch
from torch import Tensor, nn
from torch.nn import functional

from cosinetr.errors import InputError

_IMAGENET = {"mean": (0.485, 0.456, 0.406), "std": (0.229, 0.224, 0.225)}


def timm_backbone(name: str, levels: int, weights: bool | Path) -> nn.Module:
    """A timm model that returns its last `levels` feature maps.

    `weights` is True for the published ones, False for none, or a local file.
    """
    if not timm.is_model(name):
        raise InputError(f"timm has no backbone called {name}")
    return timm.create_model(
        name,
        features_only=True,
        out_indices=tuple(range(-levels, 0)),
        pretrained=bool(weights),
        pretrained_cfg_overlay={"file": str(weights)} if isinstance(weights, Path) else None,
    )


class Encoder(nn.Module):
    """Normalises, runs the backbone, and brings every level to `channels`."""

    mean: Tensor
    std: Tensor

    def __init__(self, backbone: nn.Module, size: int, channels: int, pyramid: bool) -> None:
        super().__init__()
        self.backbone = backbone
        published = getattr(backbone, "pretrained_cfg", {})
        for name, default in _IMAGENET.items():
            values = torch.tensor(published.get(name, default))
            self.register_buffer(name, 255 * values.view(3, 1, 1))
        with torch.no_grad():
            widths = [x.shape[1] for x in self.eval()._levels(torch.zeros(1, 3, size, size))]
        self.train()
        # With no bias a projection commutes with the Hough transform, so it can come first.
        self.projections = nn.ModuleList(
            _conv(width, channels, 1) if pyramid else nn.Conv2d(width, channels, 1, bias=False)
            for width in widths
        )
        self.mixers = nn.ModuleList(_mixer(channels) for _ in widths if pyramid)

    def _levels(self, x: Tensor) -> list[Tensor]:
        maps: Sequence[Tensor] = self.backbone(x)
        if getattr(self.backbone, "output_fmt", None) == "NHWC":
            maps = [level.permute(0, 3, 1, 2) for level in maps]
        return list(reversed(maps))

    def freeze(self, levels: int, statistics: bool, size: int) -> None:
        """Stop training what the finest `levels` depend on, and perhaps all batch statistics."""
        parameters = [each for each in self.backbone.parameters() if each.requires_grad]
        if levels and parameters:
            finest = self.eval()._levels(torch.zeros(1, 3, size, size))[-levels:]
            self.train()
            total = torch.stack([level.sum() for level in finest]).sum()
            gradients = torch.autograd.grad(total, parameters, allow_unused=True)
            for parameter, gradient in zip(parameters, gradients, strict=True):
                parameter.requires_grad_(gradient is None)
        for module in self.backbone.modules():
            if statistics and isinstance(module, nn.BatchNorm2d):
                module.eval()

    def forward(self, images: Tensor) -> list[Tensor]:
        """(B, size, size, 3) RGB in 0..255 -> (B, channels, H, W) maps, coarsest first."""
        x = (images.to(self.mean.dtype).permute(0, 3, 1, 2) - self.mean) / self.std
        maps = [project(x) for project, x in zip(self.projections, self._levels(x), strict=True)]
        if not self.mixers:
            return maps
        for i in range(1, len(maps)):
            coarse = functional.interpolate(maps[i - 1], maps[i].shape[2:], mode="bilinear")
            maps[i] = maps[i] + coarse
        return [mix(x) for mix, x in zip(self.mixers, maps, strict=True)]


def _conv(inputs: int, outputs: int, kernel: int, groups: int = 1) -> nn.Module:
    convolution = nn.Conv2d(inputs, outputs, kernel, padding=kernel // 2, groups=groups, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs))


def _mixer(channels: int) -> nn.Module:
    """Lets a pixel be "an edge, and between two regions" before the transform averages it."""
    spatial = _conv(channels, channels, 3, groups=channels)
    return nn.Sequential(spatial, nn.ReLU(), _conv(channels, channels, 1), nn.ReLU())
