"""Each recipe for a few steps: through fit, export and Restorer."""

import json
import os
import socket
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
import yaml
from pictures import dive
from safetensors.torch import load_file
from training import PYRAMID, brief, recipe
from transformers import Dinov2Config, Dinov2Model

from uw_restore_ros import RestoreError, Restorer
from uw_restore_ros.tools.model import model as complete
from uw_restore_train import runs
from uw_restore_train.networks.dinov2 import tokens
from uw_restore_train.stages.multiscale_k import PyramidStage
from uw_restore_train.stages.stage import Run

UW_TRAIN = Path(sys.executable).with_name("uw-train")


def test_hybrur_rt_and_hq(data_folder, tiny_dinov2, tmp_path):
    small = ["teacher.dives=4", "scene.dives=4", "gate.lessons=30", "water.lessons=40"]
    small += ["optics.samples=20", "scene.backbone=''", f"teacher.backbone={tiny_dinov2}"]
    small += brief("teacher", "scene", "gate", "optics", "water")
    model = runs.fit(recipe("hybrur-rt", data_folder, *small), tmp_path / "run")
    complete(str(tmp_path / "run/hybrur-hq.head"))
    depths = [
        Restorer(each).restore(dive()).depth for each in (model, tmp_path / "run/hybrur-hq.onnx")
    ]
    assert min(depths[0].std(), depths[1].std(), np.abs(depths[0] - depths[1]).max()) > 0
    assert (tmp_path / "run/training-model-labelled.npy").is_file()
    assert any((tmp_path / "run/logs/scene").glob("events.*"))
    for stage in ("teacher", "scene", "gate", "optics", "water"):
        assert np.isfinite(json.loads((tmp_path / f"run/{stage}.json").read_text())["score"])


def test_our_dinov2_is_the_published_one(dinov2):
    pixels = torch.randn(1, 3, 56, 56, generator=torch.Generator().manual_seed(0))
    config = Dinov2Config(hidden_size=384, num_attention_heads=6, image_size=518)
    with torch.no_grad():
        theirs = Dinov2Model.from_pretrained(dinov2, config=config)(pixels).last_hidden_state[0, 1:]
    ours = tokens(load_file(dinov2 / "model.safetensors"), pixels)[0, -384:]
    assert torch.allclose(ours.flatten(1).T, theirs, atol=1e-3)


def test_a_stopped_run_resumes_to_the_same_weights(data_folder, tmp_path, monkeypatch):
    settings = recipe("multiscale-k", data_folder, *PYRAMID, *brief("training", epochs=3))
    runs.fit(settings, tmp_path / "whole")
    draw, epochs = PyramidStage.draw, []

    def failing(stage, rng):
        epochs.append(stage.current_epoch)
        if len(epochs) == 18:
            raise OSError("power cut")
        return draw(stage, rng)

    monkeypatch.setattr(PyramidStage, "draw", failing)
    with pytest.raises(OSError, match="power cut"):
        runs.fit(settings, tmp_path / "cut")
    runs.fit(settings, tmp_path / "cut")
    assert set(epochs[18:]) == {2}
    whole, cut = (load_file(tmp_path / name / runs.WEIGHTS) for name in ("whole", "cut"))
    assert all(torch.equal(whole[key], cut[key]) for key in whole)

    other = recipe("multiscale-k", data_folder, *PYRAMID, *brief("training", epochs=4))
    with pytest.raises(RestoreError, match=r"training\.epochs was 3"):
        runs.fit(other, tmp_path / "cut")
    assert runs.export_run(tmp_path / "cut", tmp_path / "large.onnx", ["network.size=64"]) <= 2
    assert Restorer(tmp_path / "large.onnx").model.size == 64


class Trap:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return os.mkdir, (str(self.path),)


def test_a_checkpoint_cannot_run_code(data_folder, tmp_path):
    settings = recipe("multiscale-k", data_folder, *PYRAMID, *brief("training"))
    (tmp_path / runs.SETTINGS).write_text(yaml.safe_dump(runs.asdict(settings)))
    torch.save({"state_dict": Trap(tmp_path / "ran")}, tmp_path / "pyramid.ckpt")
    with pytest.raises(RestoreError, match=r"pyramid\.ckpt"):
        runs.fit(settings, tmp_path)
    assert not (tmp_path / "ran").exists()


def test_two_processes_train_one_model_from_the_command_line(data_folder, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = str(probe.getsockname()[1])
    loopback = {"MASTER_ADDR": "127.0.0.1", "MASTER_PORT": port, "GLOO_SOCKET_IFNAME": "lo"}
    (tmp_path / "mine.yaml").write_text("seed: 7\nmachine: {accelerator: cpu, devices: 2}\n")
    command = [UW_TRAIN, "fit", "multiscale-k", "--data", data_folder, "--settings", "mine.yaml"]
    command += [*PYRAMID, *brief("training")]
    done = subprocess.run(
        command,
        cwd=tmp_path,
        env=os.environ | loopback,
        capture_output=True,
        text=True,
        timeout=600,
    )
    assert done.returncode == 0, done.stderr
    assert done.stdout.count("Wrote runs/multiscale-k/model.onnx") == 1
    assert "MEMBER: 2/2" in done.stderr
    assert "seed 7" in Restorer(tmp_path / "runs/multiscale-k/model.onnx").model.provenance


def test_workers_prepare_the_same_samples(data_folder, tmp_path):
    def weights(workers):
        small = [*PYRAMID, *brief("training", epochs=2), f"machine.workers={workers}"]
        settings = recipe("multiscale-k", data_folder, *small)
        torch.manual_seed(0)
        return settings.trained(Run(tmp_path / str(workers), 0, settings.machine)).state_dict()

    alone, helped = weights(0), weights(2)
    assert all(torch.equal(alone[key], helped[key]) for key in alone)
