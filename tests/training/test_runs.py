import csv
import errno
import json
import multiprocessing
import os
import random
import subprocess
import sys
import time
from pathlib import Path

import pytest
import torch
from cosinetr import Detector, InputError
from cosinetr.datasets import Dataset, read_dataset
from cosinetr.deploy.export import export
from cosinetr.evaluation import detect_samples, evaluate
from cosinetr.model.storage import load_network, read_info
from cosinetr.training import resolve_settings, train
from scenes import TINY, write_sel

OPTIONS = [word for change in TINY for word in ("--set", change)]


def tiny(*changes, **options):
    return resolve_settings(changes=[*TINY, *changes], **options)


def checkpoint(run):
    return torch.load(run / "last.ckpt", weights_only=True)


def history(run):
    with (run / "metrics.csv").open() as file:
        return list(csv.DictReader(file))


def measured(model, dataset):
    samples = dataset.split("val")
    return evaluate(samples, detect_samples(Detector(model), samples)).scores


@pytest.fixture(scope="module")
def run(dataset, cli, tmp_path_factory):
    out = tmp_path_factory.mktemp("runs") / "first run"
    cli("train", dataset.root, "--out", out, *OPTIONS, "--set", "epochs=12")
    return out


def test_a_run_folder_holds_a_model_that_scores_as_training_said(run, dataset, cli):
    assert {path.name for path in run.iterdir()} == {
        *("settings.yaml", "metrics.csv", "tensorboard", "samples.jpg"),
        *("last.ckpt", "model.safetensors", "model.onnx"),
    }
    rows, claimed = history(run), read_info(run / "model.safetensors").validation
    assert float(rows[-1]["loss"]) < float(rows[0]["loss"])
    best = max(float(row["val/hiou"]) + float(row["val/auc_f"]) for row in rows)
    assert 100 * (claimed["hiou"] + claimed["auc_f"]) == pytest.approx(best, abs=0.01)
    scores = json.loads(cli("evaluate", dataset.root, "--model", run, "--json").stdout)
    assert scores["hiou"] == pytest.approx(100 * claimed["hiou"], abs=0.05)
    assert os.fsencode(Path(__file__).parents[2]) not in (run / "model.onnx").read_bytes()


def test_a_run_is_never_overwritten_or_changed_midway(run, dataset):
    with pytest.raises(InputError, match="already holds"):
        train(dataset, run, tiny("epochs=12"))
    with pytest.raises(InputError, match="cannot change these settings: seed"):
        train(dataset, run, tiny("epochs=12", "seed=5"), resume=True)


def test_a_run_resumes_only_on_its_own_labels_and_epochs(run, dataset):
    fewer = Dataset(dataset.root, dataset.splits | {"train": dataset.split("train")[1:]})
    with pytest.raises(InputError, match="other labels"):
        train(fewer, run, tiny("epochs=12"), resume=True)
    with pytest.raises(InputError, match="not fewer"):
        train(dataset, run, tiny("epochs=1"), resume=True)


def test_every_broken_image_is_named_before_training_starts(tmp_path):
    dataset = read_dataset(write_sel(tmp_path / "data"))
    for sample in dataset.split("train")[:2]:
        sample.image.write_bytes(sample.image.read_bytes()[:900])
    with pytest.raises(InputError, match=r"(?s)0001\.jpg.*0002\.jpg"):
        train(dataset, tmp_path / "run", tiny())
    assert not (tmp_path / "run").exists()


def test_fine_tuning_starts_from_the_model(run, dataset, tmp_path):
    train(
        dataset, tmp_path, tiny("epochs=1", "learning_rate=1e-9", start_from=str(run)), graph=False
    )
    before, after = (load_network(each / "model.safetensors")[0] for each in (run, tmp_path))
    torch.testing.assert_close(list(after.parameters()), list(before.parameters()))


def test_fine_tuning_leaves_what_is_frozen(run, dataset, tmp_path):
    changes = "epochs=2", "frozen_levels=1", "frozen_statistics=true"
    train(dataset, tmp_path, tiny(*changes, start_from=str(run)), graph=False)
    before, after = (load_network(each / "model.safetensors")[0] for each in (run, tmp_path))
    old, new = before.encoder.backbone, after.encoder.backbone
    assert torch.equal(old.conv_stem.weight, new.conv_stem.weight)
    assert all(map(torch.equal, old.buffers(), new.buffers()))
    assert not all(map(torch.equal, old.parameters(), new.parameters()))


def test_a_backbone_of_ones_own_trains_and_then_detects_without_it(dataset, tmp_path):
    class Own(torch.nn.Conv2d):
        def forward(self, x):
            return [y := super().forward(x), torch.nn.functional.avg_pool2d(y, 2)]

    backbone = Own(3, 5, 8, 8)
    before = backbone.weight.clone()
    info = train(dataset, tmp_path, tiny("epochs=3"), backbone=backbone)
    assert torch.equal(backbone.weight, before)
    trained = load_network(tmp_path / "model.safetensors", backbone)[0].encoder.backbone
    assert not torch.equal(trained.weight, before)
    assert measured(tmp_path, dataset) == pytest.approx(info.validation, abs=5e-4)
    assert export(tmp_path, tmp_path / "export.onnx").reference == "the model's FP32 graph"
    with pytest.raises(InputError, match="need the backbone module"):
        Detector(tmp_path, stage=1)


def test_killed_at_any_moment_it_resumes_to_the_weights_of_an_unbroken_run(dataset, tmp_path):
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["cosinetr.training"])
    whole, broken, rng = tmp_path / "whole", tmp_path / "broken", random.Random(0)

    def start(out):
        options = {"resume": True, "graph": False}
        process = context.Process(
            target=train, args=(dataset, out, tiny("epochs=10")), kwargs=options
        )
        process.start()
        return process

    start(whole).join()
    # Killed while each kind of file is half written, and at random moments after one was.
    for suffix, most in [("yaml", 0.1), ("safetensors", 0), ("ckpt", 0), ("csv", 0.3), ("ckpt", 0)]:
        stale, process = set(broken.glob(".*")), start(broken)
        while process.is_alive() and not set(broken.glob(f".*.part.{suffix}")) - stale:
            pass
        time.sleep(rng.uniform(0, most))
        process.kill()
        process.join()
        assert process.exitcode in (0, -9)
    start(broken).join()

    for key in ("state_dict", "current_model_state"):
        torch.testing.assert_close(checkpoint(broken)[key], checkpoint(whole)[key], rtol=0, atol=0)
    for name in ("metrics.csv", "model.safetensors"):
        assert (broken / name).read_bytes() == (whole / name).read_bytes()
    assert not list(broken.glob(".*"))


def test_a_time_limit_stops_cleanly_and_a_full_disk_loses_nothing(dataset, tmp_path, monkeypatch):
    train(dataset, tmp_path, tiny("epochs=3", "time_limit=0.0001"), graph=False)
    before, write = (tmp_path / "last.ckpt").read_bytes(), Path.write_bytes
    assert len(history(tmp_path)) == 1

    def fill_up(path, content):
        if path.suffix == ".ckpt":
            write(path, content[:1000])
            raise OSError(errno.ENOSPC, "No space left on device")
        return write(path, content)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "write_bytes", fill_up)
        with pytest.raises(OSError, match="No space"):
            train(dataset, tmp_path, tiny("epochs=3"), resume=True, graph=False)
    assert (tmp_path / "last.ckpt").read_bytes() == before
    train(dataset, tmp_path, tiny("epochs=3"), resume=True, graph=False)
    assert [row["epoch"] for row in history(tmp_path)] == ["1", "2", "3"]


def test_a_checkpoint_from_a_stranger_runs_no_code(run, dataset, tmp_path):
    class Payload:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    (tmp_path / "settings.yaml").write_bytes((run / "settings.yaml").read_bytes())
    torch.save({"state_dict": Payload()}, tmp_path / "last.ckpt")
    with pytest.raises(InputError, match="plain data"):
        train(dataset, tmp_path, tiny("epochs=12"), resume=True)
    assert not (tmp_path / "ran").exists()


def test_two_processes_count_each_validation_image_once(dataset, tmp_path):
    assert len(dataset.split("val")) % 2 == 1
    launch = [sys.executable, "-m", "torch.distributed.run", "--standalone", "--nproc-per-node=2"]
    command = ["--local-addr=127.0.0.1", "-m", "cosinetr", "train", dataset.root, "--out", tmp_path]
    changes = [*OPTIONS, "--set", "epochs=4", "--set", "devices=2"]
    subprocess.run([*launch, *command, *changes], check=True, timeout=300)
    claimed = read_info(tmp_path / "model.safetensors").validation
    assert claimed == pytest.approx(measured(tmp_path, dataset), abs=5e-4)
    assert checkpoint(tmp_path)["global_step"] == 4 * 2  # 13 images in batches of 2 x 4
