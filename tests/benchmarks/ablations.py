"""The paper's Table 3 on the `edge` preset: `python tests/benchmarks/ablations.py SEL FOLDER`.

SEL's validation split is too small for such gaps, so the training photos whose numbers end in 1 or
2 join it. Finished runs in FOLDER are not trained again.
"""

import sys
from pathlib import Path

import torch
from cosinetr import Detector, metrics
from cosinetr.datasets import Dataset, read_dataset
from cosinetr.evaluation import detect_samples, evaluate
from cosinetr.training import resolve_settings, train

EPOCHS = 4
RUNS = {
    "whole": [],
    "another seed": ["seed=1"],
    "without BRA": ["model.attention=spatial_reduction"],
    "without GPCA": ["model.prior_sigma=null"],
    "without AF": ["model.fusion=false"],
    "the other sign": ["model.bilateral_sign=-1"],
}
PARTS = {
    "CB only": {"head": "heatmap"},
    "QB only": {"head": "query"},
    "stage 1": {"stage": 1},
    "stage 2": {"stage": 2},
    "not refined": {"refine": False},
}


def with_more_held_out(sel):
    splits = {"train": [], "val": list(sel.split("val"))}
    for sample in sel.split("train"):
        splits["val" if sample.image.stem[-1] in "12" else "train"].append(sample)
    return Dataset(sel.root, splits)


def main(sel, folder):
    torch.set_flush_denormal(True)  # as the command does
    dataset = with_more_held_out(read_dataset(sel))
    for name, changes in RUNS.items():
        settings = resolve_settings("edge", changes=[f"epochs={EPOCHS}", *changes])
        train(dataset, folder / name, settings, resume=True, graph=False)

    samples, whole = dataset.split("val"), None
    rows = [(name, name, {}) for name in RUNS] + [(k, "whole", v) for k, v in PARTS.items()]
    for name, run, options in rows:
        result = evaluate(samples, detect_samples(Detector(folder / run, **options), samples))
        whole = whole or result
        changes = metrics.intervals(result.images, whole.images)
        cells = (
            f"{100 * result.scores[key]:.1f} | {100 * low:+.1f} to {100 * high:+.1f}"
            for key in ("hiou", "auc_f")
            for low, high in [changes[key]]
        )
        print(f"| {name} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
