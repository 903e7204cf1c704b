"""The two ends that every back end shares: an image in, and lines out."""

from typing import Literal, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from cosinetr import _core
from cosinetr.lines import Lines, onto_edges

Head = Literal["both", "heatmap", "query"]
HEADS: tuple[Head, ...] = ("heatmap", "query", "both")

_CLEAR_EDGE = 0.6  # of a line's length; moving lines onto shorter edges lowers HIoU


class Raw(NamedTuple):
    """The network's output for one image, or with a leading axis for a batch."""

    heatmap: NDArray[np.float32]  # (angles, offsets) probabilities
    queries: NDArray[np.float32]  # (N, 3): theta / pi, r / diagonal + 1/2, probability


class Thresholds(NamedTuple):
    """Which candidates become lines."""

    heatmap: float = 0.5
    """The score at which a peak is as likely a line as not."""
    query: float = 0.5
    """The same for a query that duplicates no peak."""
    best: float = 0.15
    """If no candidate is likely, the image still has a line when its best peak reaches this."""
    gap: float = 0.045
    """Lines closer than this share of the image's side are duplicates."""
    blend: float = 0.0
    """The share of a peak's score that comes from the query that duplicates it."""
    harmony: bool = False
    """Keep the set with the highest expected HIoU, rather than each line that is likely."""

    def fixed_at(self, score: float) -> "Thresholds":
        """Keep exactly the lines that reach `score`."""
        # A blended score already holds the query's, which must not bring a dropped peak back.
        query = 1.0 if self.blend else score
        return self._replace(heatmap=score, query=query, best=score, harmony=False)


def least_side(size: int) -> int:
    """How small a JPEG may be decoded for a network of `size`, with detail left to refine on."""
    return 5 * size // 4


def working_copy(pixels: NDArray[np.uint8], size: int) -> NDArray[np.uint8]:
    """(H, W, 3) shrunk in steps of at most two, until no side is over twice `size`."""

    def smaller(side: int) -> int:
        if side <= 2 * size:
            return side
        # Nearly halving an odd side would beat with fine patterns.
        return side // 2 if side % 2 == 0 else size << (((side - 1) // size).bit_length() - 1)

    while max(shape := pixels.shape[1::-1]) > 2 * size:
        width, height = map(smaller, shape)
        pixels = np.asarray(cv2.resize(pixels, (width, height)), np.uint8)
    return pixels


def network_input(pixels: NDArray[np.uint8], size: int) -> NDArray[np.uint8]:
    """Stretch (H, W, 3) to (size, size, 3). No bilinear step shrinks by more than two."""
    return np.asarray(cv2.resize(working_copy(pixels, size), (size, size)), np.uint8)


def decode(
    raw: Raw,
    side: int,
    size: tuple[int, int],
    thresholds: Thresholds,
    head: Head = "both",
    pixels: NDArray[np.uint8] | None = None,
) -> Lines:
    """The lines of an image of `size` (width, height) that was stretched to `side`.

    Given its `pixels`, or a smaller copy, the lines are refined on their working copy.
    """
    endpoints, scores = _core.decode(
        raw.heatmap[:0] if head == "query" else raw.heatmap,
        raw.queries[:0] if head == "heatmap" else raw.queries,
        (side, side),
        size,
        thresholds,
    )
    lines = Lines(endpoints, scores, size)
    return lines if pixels is None else onto_edges(lines, working_copy(pixels, side), _CLEAR_EDGE)
