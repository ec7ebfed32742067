"""Running an evaluation, and showing it as a table, a contact sheet and JSON."""

import json
from collections.abc import Sequence
from itertools import count
from pathlib import Path

import numpy as np
from PIL import Image
from rich.console import Console
from rich.markup import escape
from rich.progress import track
from rich.table import Table
from rich.text import Text

from uw_restore_ros import Restorer
from uw_restore_ros.files import written_aside
from uw_restore_ros.media.panels import side_by_side
from uw_restore_train.evaluation.folder import cases_in, score_case
from uw_restore_train.evaluation.scorecard import scorecard as score_card
from uw_restore_train.metrics.scores import Scores, mean_scores

SHEET_ROWS = 10


def run(
    folder: Path,
    models: Sequence[str],
    *,
    json_file: Path | None,
    sheet: Path | None,
    scorecard: bool,
) -> None:
    restorers = {"restored" if len(models) == 1 else model: Restorer(model) for model in models}
    if scorecard:
        columns = {name: score_card(restorer, folder) for name, restorer in restorers.items()}
        note = ""
    else:
        columns, rows = _score_folder(folder, restorers)
        sheet = sheet or _unused_name(folder)
        write_sheet(sheet, rows)
        note = f"Means at 256x256. UCIQE is the HybrUR paper's variant. Contact sheet: {sheet}"
    table = Table("measure", *map(escape, columns))
    for measure in dict.fromkeys(key for scores in columns.values() for key in scores):
        table.add_row(
            measure, *(f"{s[measure]:.3f}" if measure in s else "" for s in columns.values())
        )
    Console().print(table, Text(note))
    if json_file:
        with written_aside(json_file) as draft:
            draft.write_text(json.dumps(columns, indent=2) + "\n", encoding="utf-8")


def write_sheet(path: Path, rows: Sequence[dict[str, np.ndarray]]) -> None:
    """Save labelled pictures of one size, a row for each of `rows`."""
    tiles = [[side_by_side({label: image}) for label, image in row.items()] for row in rows]
    with written_aside(path) as draft:
        sheet = np.vstack([np.hstack(row) for row in tiles])
        Image.fromarray(sheet[..., ::-1]).save(draft, None if path.suffix else "PNG")


def _score_folder(
    folder: Path, restorers: dict[str, Restorer]
) -> tuple[dict[str, Scores], list[dict[str, np.ndarray]]]:
    cases, rows = cases_in(folder), []
    scores: dict[str, list[Scores]] = {}
    stride = -(-len(cases) // SHEET_ROWS)
    for index, case in enumerate(track(cases, "Scoring", transient=True)):
        results = score_case(case, restorers)
        for name, (_, own) in results.items():
            scores.setdefault(name, []).append(own)
        if index % stride == 0:
            rows.append({Path(name).stem: image for name, (image, _) in results.items()})
    return {name: mean_scores(own) for name, own in scores.items()}, rows


def _unused_name(folder: Path) -> Path:
    paths = (Path("runs", f"evaluate-{folder.resolve().name}-{number}.png") for number in count(1))
    return next(path for path in paths if not path.exists())
