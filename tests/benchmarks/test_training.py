"""The loader on one thread, and how long a training step waits for it."""

import time

import cv2
import lightning
import numpy as np
import pytest
from benchmarks.inputs import jpeg
from cosinetr.datasets import Dataset, Sample
from cosinetr.training import resolve_settings, train
from cosinetr.training.data import TrainingSet, collate
from cosinetr.training.module import Learner


def sample(folder, size, lines=2):
    rows = [[0, y, size[0] - 1, y] for y in np.linspace(0.1, 0.9, lines) * size[1]]
    return Sample(jpeg(folder / "a.jpg", *size), size, np.array(rows))


@pytest.mark.parametrize(
    ("size", "lines"), [((640, 480), 2), ((640, 480), 30), ((1920, 1080), 2), ((6000, 4000), 2)]
)
def test_one_worker(benchmark, figure, request, tmp_path, size, lines):
    benchmark.group = "loading 128 augmented images"
    threads = cv2.getNumThreads()
    request.addfinalizer(lambda: cv2.setNumThreads(threads))
    cv2.setNumThreads(1)
    images = TrainingSet([sample(tmp_path, size, lines)], resolve_settings("edge"))
    batch = benchmark.pedantic(
        lambda: collate([images[epoch, 0] for epoch in range(128)]), warmup_rounds=1
    )
    assert len(batch.images) == 128
    rate = 128 / benchmark.stats["median"]
    figure(f"one worker, JPEGs of {size[0]}x{size[1]} with {lines} lines: {rate:.0f} images/s")


@pytest.mark.filterwarnings("ignore")
def test_a_step(figure, monkeypatch, tmp_path):
    starts, ends = [], []

    class Clock(lightning.Callback):
        def on_train_batch_start(self, *_):
            starts.append(time.perf_counter())

        def on_train_batch_end(self, *_):
            ends.append(time.perf_counter())

    monkeypatch.setattr(Learner, "configure_callbacks", lambda _: Clock())
    one = sample(tmp_path, (640, 480))
    settings = resolve_settings(start_from="edge", changes=["epochs=1", "accelerator=cpu"])
    dataset = Dataset(tmp_path, {"train": [one] * 8 * 30, "val": [one]})
    assert train(dataset, tmp_path / "run", settings, graph=False)
    step, gap = np.median(np.subtract(ends, starts)), np.median(np.subtract(starts[1:], ends[:-1]))
    figure(f"a training step of 8 images: {1e3 * step:.0f} ms, and {1e3 * gap:.1f} ms between two")
