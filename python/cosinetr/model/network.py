"""CosineTR (Zhang et al., Pattern Recognition 2025): encode, transform, decode coarse to fine."""

from pathlib import Path
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from cosinetr.model import seam
from cosinetr.model.architecture import Architecture
from cosinetr.model.content import BilateralAttention, ContentBlock, SpatialReductionAttention
from cosinetr.model.encoder import Encoder, timm_backbone
from cosinetr.model.query import LearnedQueries, Queries, QueryBlock, mlp, seed_queries
from cosinetr.ops import deep_hough

_RARE = -5.0  # the logit at which heatmaps start: nearly no cell is a line


class Prediction(NamedTuple):
    """One decoding stage's output, in FP32."""

    heatmap: Tensor  # (B, angles, offsets) logits
    points: Tensor  # (B, N, 2): theta / pi and r / diagonal + 1/2, which may pass the seam
    scores: Tensor  # (B, N) logits
    seeds: Tensor | None  # (B, angles, offsets) logits whose peaks started the queries

    def raw(self) -> tuple[Tensor, Tensor]:
        """What every back end returns: heatmap probabilities, and (B, N, 3) point and score."""
        return self.heatmap.sigmoid(), torch.cat([self.points, self.scores.sigmoid()[..., None]], 2)


class CellHead(nn.Linear):
    """(B, angles, offsets, C) -> one logit per cell."""

    def __init__(self, channels: int) -> None:
        super().__init__(channels, 1)
        nn.init.constant_(self.bias, _RARE)

    def forward(self, maps: Tensor) -> Tensor:
        # Half precision would round a peak's neighbours, and so its position.
        with torch.autocast(maps.device.type, enabled=False):
            return super().forward(maps.to(self.weight.dtype))[..., 0].float()


class AttentionFusion(nn.Module):
    """Eq. 17: the features and the queries' attention map, concatenated and projected to C."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.features = nn.Linear(channels, channels)
        self.attention = nn.Parameter(0.1 * torch.randn(channels))
        nn.init.eye_(self.features.weight)

    def forward(self, maps: Tensor, weights: Tensor, scores: Tensor) -> Tensor:
        """Each query's (B, heads, N, cells) weights count as much as its (B, N) score."""
        heads, cells = weights.shape[1], weights.shape[3]
        shares = scores.sigmoid().repeat(1, heads)[:, None].to(weights.dtype)
        attention = (shares @ weights.flatten(1, 2) * (cells / heads)).log1p()
        projected: Tensor = self.features(maps)
        column = attention.reshape(-1, *maps.shape[1:3], 1).to(projected.dtype)
        return projected + column * self.attention.to(projected.dtype)


class Stage(nn.Module):
    """One level of the dual-branch decoder, with both heads. Maps are (B, angles, offsets, C)."""

    centres: Tensor
    codes: Tensor
    upsample: Tensor

    def __init__(self, a: Architecture, offsets: int, coarser_offsets: int, queried: bool) -> None:
        super().__init__()
        self.shape, self.count, self.wrap = (a.angles, offsets), a.queries, a.wrap
        width, hidden = a.channels, a.channels * a.expansion
        centres = seam.cell_centres(*self.shape)
        self.register_buffer("centres", centres, persistent=False)
        self.register_buffer("codes", seam.encode(centres, width, a.wrap), persistent=False)
        # Linear interpolation along r. As a product it is several times faster than a resize.
        upsample = functional.interpolate(torch.eye(coarser_offsets)[None], offsets, mode="linear")
        self.register_buffer("upsample", upsample[0].T.contiguous(), persistent=False)

        attention = (
            BilateralAttention(a.bilateral_sigma * offsets, a.bilateral_sign)
            if a.attention == "bilateral"
            else SpatialReductionAttention(width, a.heads, (8, max(offsets // 12, 1)))
        )
        self.step = 1 / offsets if a.seed_queries else 0.25
        self.position = nn.Linear(width, width) if a.pyramid else None
        self.content = ContentBlock(attention, width, hidden, a.kernel, a.wrap)
        self.queried = queried
        if queried:
            self.seed_head = CellHead(width) if a.seed_queries else None
            self.query = QueryBlock(width, hidden, a.heads, a.prior_sigma, self.step, a.wrap)
            self.fusion = AttentionFusion(width) if a.fusion else None
        self.heatmap_head = CellHead(width)
        if queried:
            self.parameter_head = mlp(width, width, 3, start_at_zero=True)

    def forward(
        self, features: Tensor, coarser: Tensor | None, queries: Queries | None
    ) -> tuple[Tensor, Queries | None, Prediction]:
        """Decode one (B, C, H, W) level, given the last stage's map and queries."""
        maps = deep_hough(features, *self.shape).permute(0, 2, 3, 1)
        if coarser is not None:
            coarser = self.upsample.to(coarser.dtype) @ coarser
        if self.position is not None:
            maps = maps + self.position(self.codes)
            if coarser is not None:
                maps, coarser = maps + coarser, None
        maps = self.content(maps)

        none = maps.new_zeros(maps.shape[0], 0, 2, dtype=torch.float32)
        points, scores, seeds = none, none[..., 0], None
        if self.queried:
            if self.seed_head is not None:
                seeds = self.seed_head(maps)
                queries = seed_queries(maps, seeds, self.centres, self.count, self.wrap)
            queries, weights = self.query(queries, maps, self.centres, self.codes)
            parameters = self.parameter_head(queries.embeddings).float()
            points = queries.points + self.step * parameters[..., :2]
            scores = parameters[..., 2] - 2
            queries = queries._replace(points=points.detach())
            if self.fusion is not None:
                maps = self.fusion(maps, weights, scores.detach())
        if coarser is not None:
            maps = maps + coarser  # Eq. 4
        return maps, queries, Prediction(self.heatmap_head(maps), points, scores, seeds)


class CosineTR(nn.Module):
    """The whole network."""

    def __init__(
        self, architecture: Architecture, backbone: nn.Module | Path | bool = False
    ) -> None:
        """`backbone` says where the timm backbone's weights come from, or replaces it.

        True takes the published weights, a path a local file, and False none. A module must
        return one (B, C, H, W) map per stage, finest first.
        """
        super().__init__()
        self.architecture = a = architecture
        if not isinstance(backbone, nn.Module):
            backbone = timm_backbone(a.backbone, len(a.offsets), backbone)
        self.encoder = Encoder(backbone, a.size, a.channels, a.pyramid)
        self.start = None if a.seed_queries else LearnedQueries(a.queries, a.channels)
        everywhere = a.early_queries or not a.seed_queries
        self.stages = nn.ModuleList(
            Stage(a, *pair, queried=everywhere or index == len(a.offsets))
            for index, pair in enumerate(zip(a.offsets, (1, *a.offsets), strict=False), 1)
        )
        if not a.seed_queries:
            # The paper trains one pair of heads, on the last stage, and reads any stage with it.
            for stage in self.stages:
                stage.heatmap_head = self.stages[-1].heatmap_head
                stage.parameter_head = self.stages[-1].parameter_head

    def forward(self, images: Tensor) -> list[Prediction]:
        """(B, size, size, 3) RGB in 0..255 -> each stage's prediction, coarsest first."""
        maps, queries = None, None if self.start is None else self.start(images.shape[0])
        predictions = []
        for stage, features in zip(self.stages, self.encoder(images), strict=True):
            maps, queries, prediction = stage(features, maps, queries)
            predictions.append(prediction)
        return predictions
