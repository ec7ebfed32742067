"""What all the images and videos of one job share while they are restored."""

from pathlib import Path
from typing import NamedTuple

from uw_restore_ros import Restorer
from uw_restore_ros.tools.apply.job import Job
from uw_restore_ros.tools.apply.waters import Waters


class Work(NamedTuple):
    job: Job
    restorer: Restorer
    waters: Waters
    draft: Path  # the output folder, until it is moved into place
