"""Entry point of `uw-train`. PyTorch is imported inside the commands, so that help is quick."""

import logging
import sys
import warnings
from pathlib import Path
from typing import Annotated

import typer

from uw_restore_ros.errors import RestoreError
from uw_restore_ros.ros.environment import tune_allocator

app = typer.Typer(
    help="Train, export and evaluate the models that uw-restore runs.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
Overrides = Annotated[list[str] | None, typer.Argument(help="Settings, as key=value.")]
Topic = Annotated[str | None, typer.Option(help="A bag's camera; by default its first.")]
Force = Annotated[bool, typer.Option("--force", help="Replace files that exist.")]


@app.command(add_help_option=False)
def fit(
    context: typer.Context,
    recipe: Annotated[
        str | None, typer.Argument(help="hybrur-rt, hybrur-paper, multiscale-k or adapt.")
    ] = None,
    overrides: Overrides = None,
    data: Annotated[Path | None, typer.Option(help="Data folder; for adapt, your footage.")] = None,
    run: Annotated[Path | None, typer.Option(help="Output folder; runs/RECIPE by default.")] = None,
    settings: Annotated[Path | None, typer.Option(help="A YAML file of settings.")] = None,
    topic: Topic = None,
    start: Annotated[
        str | None, typer.Option(help="For adapt, the model or run to start from.")
    ] = None,
    show_help: Annotated[
        bool, typer.Option("--help", help="Show this message, and RECIPE's settings.")
    ] = False,
) -> None:
    """Train a model and export it. The same command resumes a run that was stopped."""
    if show_help:
        print(context.get_help())
    if not recipe:
        if show_help:
            return
        raise RestoreError("Name a recipe. `uw-train fit --help` lists them.")
    from uw_restore_train import runs
    from uw_restore_train.settings import listing, literal, read_yaml, resolve

    if show_help:
        print(listing(recipe))
        return
    _quieten()
    tune_allocator()
    layers = [read_yaml(settings)] if settings else []
    given = {"root": data and str(data.expanduser().resolve()), "topic": topic}
    layers.append(literal({"data": {key: value for key, value in given.items() if value}}))
    layers.append(literal({"start": start} if start else {}))
    if model := runs.fit(resolve(recipe, layers, overrides or ()), run or Path("runs", recipe)):
        print(f"Wrote {model}")


@app.command()
def export(
    run: Annotated[Path, typer.Argument(help="The folder of a finished run.")],
    output: Annotated[Path, typer.Argument(help="The ONNX file to write.")],
    overrides: Overrides = None,
    force: Force = False,
) -> None:
    """Write a run's weights as a model file, and check it against PyTorch."""
    _refuse_to_replace([output], force)
    from uw_restore_train.runs import export_run

    _quieten()
    levels = export_run(run, output, overrides or ())
    if levels is None:
        print(f"Copied the run's own model to {output}, as the network has changed since")
    else:
        print(f"Wrote {output}, within {levels} levels of PyTorch")


@app.command()
def evaluate(
    source: Annotated[
        Path, typer.Argument(help="A video, a bag, images, or raw/ with reference/ or depth/.")
    ],
    model: Annotated[
        list[str] | None, typer.Option(help="A name, a file, a run or clahe; repeatable.")
    ] = None,
    topic: Topic = None,
    json: Annotated[Path | None, typer.Option(help="Also write the figures here.")] = None,
    sheet: Annotated[Path | None, typer.Option(help="Where the contact sheet goes.")] = None,
    scorecard: Annotated[
        bool, typer.Option("--scorecard", help="SOURCE has train/ and test/: score a model card.")
    ] = False,
    force: Force = False,
) -> None:
    """Score models on images, a video or a bag, and draw a contact sheet."""
    _refuse_to_replace([path for path in (json, sheet) if path], force)
    from uw_restore_train.evaluation.command import run

    run(
        source,
        model or ["hybrur-rt"],
        topic=topic,
        json_file=json,
        sheet=sheet,
        scorecard=scorecard,
    )


def _refuse_to_replace(paths: list[Path], force: bool) -> None:
    if len({path.resolve() for path in paths}) < len(paths):
        raise RestoreError("Give each output a name of its own.")
    for path in paths:
        if path.is_dir():
            raise RestoreError(f"{path} is a folder. Give the name of a file.")
        if path.exists() and not force:
            raise RestoreError(f"{path} exists. Give another name, or --force to replace it.")


def _quieten() -> None:
    """Hide the libraries' advice about choices that were made on purpose."""
    for name in ("lightning.pytorch.utilities.rank_zero", "torch.onnx", "onnx_ir"):
        logging.getLogger(name).setLevel(logging.ERROR)
    for advice in (
        "LeafSpec",
        "does not have many workers",
        "exists and is not empty",
        "in eval mode",
    ):
        warnings.filterwarnings("ignore", f".*{advice}")


def main() -> None:
    ours = logging.getLogger(__package__)
    ours.setLevel(logging.INFO)
    ours.handlers, ours.propagate = [logging.StreamHandler()], False
    try:
        app()
    except (RestoreError, OSError) as error:
        sys.exit(f"error: {error}")
    except ModuleNotFoundError as error:
        sys.exit(f"error: {error}. Install the package with its `train` extra.")
