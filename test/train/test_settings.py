import pytest
from typer.testing import CliRunner

from uw_restore_ros import RestoreError
from uw_restore_train.cli import app
from uw_restore_train.settings import RECIPES, read_yaml, resolve

DATA = {"data": {"root": "images"}}


def test_overrides_beat_the_file_which_beats_the_defaults():
    recipe = resolve("hybrur-rt", [DATA, {"seed": 1, "scene": {"batch": 2}}], ["seed=3"])
    assert (recipe.seed, recipe.scene.batch, recipe.name) == (3, 2, "hybrur-rt")


@pytest.mark.parametrize(
    ("override", "cause"),
    [
        ("scene.epohcs=3", "no setting 'scene.epohcs'. Did you mean scene.epochs"),
        ("scene.epochs=many", "scene.epochs is not valid"),
        ("scene.epochs=0", "scene.epochs must be 1 or more"),
        ("scene.epochs", "key=value"),
        ("scene.rate=-1", "scene.rate must be 0 or more"),
        ("scene=3", "is not valid"),
    ],
)
def test_a_bad_setting_is_named(override, cause):
    with pytest.raises(RestoreError, match=cause):
        resolve("hybrur-rt", [DATA], [override])


def test_missing_data_and_unknown_recipes_say_what_to_do():
    with pytest.raises(RestoreError, match="--data"):
        resolve("adapt", [])
    with pytest.raises(RestoreError, match="hybrur-rt, hybrur-paper"):
        resolve("hybrur", [DATA])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_from_windows_reads_the_same(tmp_path, encoding):
    (tmp_path / "s.yaml").write_bytes("name: récif\r\nscene:\r\n  rate: 1e-4\r\n".encode(encoding))
    recipe = resolve("hybrur-rt", [DATA, read_yaml(tmp_path / "s.yaml")])
    assert (recipe.name, recipe.scene.rate) == ("récif", 1e-4)


def test_a_key_that_is_given_twice_is_refused(tmp_path):
    (tmp_path / "s.yaml").write_text("scene: {rate: 1}\nscene: {batch: 2}\n")
    with pytest.raises(RestoreError, match="duplicate key"):
        read_yaml(tmp_path / "s.yaml")


@pytest.mark.parametrize("name", RECIPES)
def test_help_lists_the_settings_as_they_can_be_typed(name):
    lines = CliRunner().invoke(app, ["fit", name, "--help"]).output.partition("defaults:")[2]
    typed = [line.strip().partition("  ")[0] for line in lines.strip().splitlines()]
    assert "machine.accelerator=auto" in typed
    assert "or cpu, gpu" in lines
    assert resolve(name, [], [*typed, "data.root=images"]) == resolve(name, [DATA])
