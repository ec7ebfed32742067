"""`hybrur-rt` and `hybrur-hq`: the two scene networks, then the optics and colour they share."""

from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import ClassVar

from safetensors.torch import load_file

from uw_restore_ros.engine.backbone import backbone_file
from uw_restore_train.data.labelled import Labelled
from uw_restore_train.data.library import Library
from uw_restore_train.export import export
from uw_restore_train.networks.hybrur import Hybrur
from uw_restore_train.networks.large_scene import LARGE_THUMBNAIL, Head, LargeSceneNetwork
from uw_restore_train.networks.scene import SceneNetwork
from uw_restore_train.recipes.recipe import LibraryRecipe
from uw_restore_train.stages.gate import GateSettings, GateStage
from uw_restore_train.stages.optics import OpticsSettings, OpticsStage
from uw_restore_train.stages.scene import SceneSettings, SceneStage
from uw_restore_train.stages.stage import Run, train
from uw_restore_train.stages.teacher import (
    Encodings,
    TeacherSettings,
    TeacherStage,
    label,
    label_gaps,
)
from uw_restore_train.stages.water import WaterSettings, WaterStage

LARGE = "hybrur-hq"


@dataclass
class HybrurRtRecipe(LibraryRecipe):
    oldest_format: ClassVar[int] = 2

    teacher: TeacherSettings = field(default_factory=TeacherSettings)
    scene: SceneSettings = field(default_factory=SceneSettings)
    gate: GateSettings = field(default_factory=GateSettings)
    optics: OpticsSettings = field(default_factory=OpticsSettings)
    water: WaterSettings = field(default_factory=WaterSettings)

    def model(self) -> Hybrur:
        return Hybrur()

    def fit(self, run: Run, library: Library) -> Hybrur:
        scene = SceneNetwork()
        model = Hybrur(scene).eval()
        parts = [Encodings(self.teacher, run, part) for part in (library, library.aside)]
        head = Head(parts[0].channels)

        @cache
        def frames(part: int) -> list[Labelled]:
            return label(head, parts[part])

        def scene_stage() -> SceneStage:
            measured = label_gaps(head, parts[0])
            return SceneStage(scene, self.scene, run, library, frames(0), frames(1), measured)

        def optics_stage() -> OpticsStage:
            return OpticsStage(model, self.optics, run, library, frames(0), frames(1))

        train("teacher", head, run, lambda: TeacherStage(head, parts[0]))
        train("scene", scene, run, scene_stage)
        train("gate", scene.wet, run, lambda: GateStage(scene, self.gate, run, library))
        train("optics", model.optics, run, optics_stage)
        train("water", model.water, run, lambda: WaterStage(model, self.water, run, library))
        return model

    def finish(self, model_file: Path) -> None:
        source, folder = self.teacher.backbone, model_file.parent
        weights = load_file(backbone_file(source))
        weights.pop("embeddings.mask_token", None)  # for pretraining only
        scene = LargeSceneNetwork(weights)
        model = Hybrur(scene, LARGE_THUMBNAIL).eval()
        for stage, part in {
            "teacher": scene.head,
            "optics": model.optics,
            "water": model.water,
        }.items():
            part.load_state_dict(load_file(folder / f"{stage}.safetensors"))
        export(
            model, folder / f"{LARGE}.head", name=LARGE, provenance=self.provenance, backbone=source
        )
