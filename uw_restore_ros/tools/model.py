"""`uw-restore model`: complete a model whose backbone is not shipped."""

from pathlib import Path
from typing import Annotated

import typer

from uw_restore_ros.errors import RestoreError


def model(
    name: Annotated[str, typer.Argument(help="hybrur-hq, or a .head file from uw-train.")],
    backbone: Annotated[
        Path | None, typer.Option(help="A folder with model.safetensors, in place of a download.")
    ] = None,
    output: Annotated[
        Path | None,
        typer.Option(help="The ONNX file to write; by default where its name finds it."),
    ] = None,
    force: Annotated[bool, typer.Option("--force", help="Replace a file that exists.")] = False,
) -> None:
    """Fetch a model's backbone from huggingface.co, check it, and write one model file."""
    from google.protobuf.message import DecodeError

    from uw_restore_ros.engine.backbone import assemble
    from uw_restore_ros.engine.model import MAX_BYTES, shipped_heads, shipped_models
    from uw_restore_ros.files import written_aside
    from uw_restore_ros.paths import assembled_models

    if name in shipped_models():
        print(f"{name} is shipped whole, as {shipped_models()[name]}")
        return
    heads = shipped_heads()
    head = heads.get(name, Path(name).expanduser())
    if head.suffix != ".head" or not head.is_file() or head.stat().st_size > MAX_BYTES:
        raise RestoreError(f"There is no model {name!r} to complete. Use {', '.join(heads)}.")
    usual = assembled_models() / f"{name}.onnx" if name in heads else head.with_suffix(".onnx")
    path = output.expanduser() if output else usual
    if path.is_dir():
        raise RestoreError(f"{path} is a folder. Give the name of a file.")
    if backbone and not backbone.expanduser().exists():
        raise RestoreError(f"There is no folder {backbone}.")
    try:
        graph = assemble(head.read_bytes(), str(backbone) if backbone else None)
        if path.exists() and not force and path.read_bytes() != graph:
            raise RestoreError(f"{path} holds another model. Give --force to replace it.")
        with written_aside(path) as draft:
            draft.write_bytes(graph)
    except (DecodeError, KeyError) as error:
        raise RestoreError(f"{head} is damaged, or was not written by uw-train.") from error
    except OSError as error:
        raise RestoreError(f"{error.filename or path}: {error.strerror}.") from error
    print(f"Wrote {path}")
