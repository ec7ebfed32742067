"""Showing an evaluation, as a table and a contact sheet."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PIL import Image
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from uw_restore_ros.files import written_aside
from uw_restore_ros.media.panels import side_by_side
from uw_restore_train.evaluation.methods import Columns, Row

SHEET_ROWS = 10


def print_table(columns: Columns, note: str = "") -> None:
    headers = (Column(Text(name), overflow="fold") for name in _labels(list(columns)))
    table = Table(Column("measure", overflow="fold"), *headers)
    for measure in dict.fromkeys(key for scores in columns.values() for key in scores):
        table.add_row(
            measure, *(f"{s[measure]:.3f}" if measure in s else "" for s in columns.values())
        )
    Console().print(table, Text(note))


def write_sheet(path: Path, rows: Sequence[Row]) -> None:
    """Save labelled pictures of one size, a row for each of `rows`."""
    labels = _labels(list(rows[0]))
    tiles = [
        [side_by_side({label: image}) for label, image in zip(labels, row.values(), strict=True)]
        for row in rows
    ]
    with written_aside(path) as draft:
        sheet = np.vstack([np.hstack(row) for row in tiles])
        Image.fromarray(sheet[..., ::-1]).save(draft, None if path.suffix else "PNG")


def _labels(names: list[str]) -> list[str]:
    """A model goes by its file's name, or its run's, unless another would too."""
    paths = (Path(name.removesuffix(".onnx")) for name in names)
    short = [(path.parent if path.name == "model" else path).name or "model" for path in paths]
    counts = Counter(short)
    return [own if counts[own] == 1 else name for own, name in zip(short, names, strict=True)]
