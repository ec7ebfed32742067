"""Named figures."""

import numpy as np

Scores = dict[str, float]


def mean_scores(rows: list[Scores]) -> Scores:
    """Average each score over the rows that have it."""
    keys = dict.fromkeys(key for row in rows for key in row)
    return {key: float(np.mean([row[key] for row in rows if key in row])) for key in keys}
