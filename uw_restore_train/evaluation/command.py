"""Running an evaluation."""

import json
from collections.abc import Sequence
from itertools import count
from pathlib import Path

from PIL import Image
from rich.progress import track

from uw_restore_ros import Restorer
from uw_restore_ros.errors import RestoreError
from uw_restore_ros.files import written_aside
from uw_restore_ros.media.photos.reader import read_image
from uw_restore_train.data.depth import read_depth
from uw_restore_train.data.footage import Case, find_footage, spread
from uw_restore_train.evaluation.clip import Screening
from uw_restore_train.evaluation.folder import Still, score_stills
from uw_restore_train.evaluation.methods import CLAHE, Columns, methods_named
from uw_restore_train.evaluation.report import SHEET_ROWS, print_table, write_sheet
from uw_restore_train.evaluation.scorecard import scorecard as score_card


def run(
    source: Path,
    models: Sequence[str],
    *,
    topic: str | None,
    json_file: Path | None,
    sheet: Path | None,
    scorecard: bool,
) -> None:
    if scorecard:
        methods = methods_named(models).items()
        columns = {name: score_card(m, source) for name, m in methods if isinstance(m, Restorer)}
        print_table(columns)
    else:
        columns = _score(source, topic, models, sheet or _unused_name(source))
    if json_file:
        with written_aside(json_file) as draft:
            draft.write_text(json.dumps(columns, indent=2) + "\n", encoding="utf-8")


def _score(source: Path, topic: str | None, models: Sequence[str], sheet: Path) -> Columns:
    if sheet.suffix and Image.registered_extensions().get(sheet.suffix.lower()) not in Image.SAVE:
        raise RestoreError(f"{sheet} is no image's name. End it in .png or .jpg.")
    footage, note = find_footage(source, topic), ""
    if footage.stills and not topic:
        cases = track(footage.stills, "Scoring", transient=True)
        columns, rows = score_stills(map(_read, cases), methods_named(models))
        if footage.recordings:
            note = (
                f"Passed over {len(footage.recordings)} video(s) or bag(s): name one to score it. "
            )
    else:
        screening = Screening(methods_named([CLAHE, *models]))
        played = track(screening.play(footage.recordings), "Scoring", transient=True)
        rows, columns = spread(played, SHEET_ROWS), screening.columns()
    write_sheet(sheet, rows)
    print_table(columns, f"{note}UCIQE is the HybrUR paper's variant. Contact sheet: {sheet}")
    return columns


def _read(case: Case) -> Still:
    reference = read_image(case.reference) if case.reference else None
    return Still(read_image(case.raw), reference, read_depth(case.depth) if case.depth else None)


def _unused_name(source: Path) -> Path:
    paths = (Path("runs", f"evaluate-{source.resolve().name}-{number}.png") for number in count(1))
    return next(path for path in paths if not path.exists())
