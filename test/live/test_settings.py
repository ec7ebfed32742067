import math

import pytest

from uw_restore_ros.engine.backends import BACKENDS
from uw_restore_ros.errors import RestoreError
from uw_restore_ros.live.settings import SETTINGS, Settings, refuse_misspellings


@pytest.mark.parametrize(
    ("name", "value"),
    [
        *(("strength", each) for each in (1.5, math.nan, "full", True, None)),
        *(("significant_bits", each) for each in (7, 17, 12.0)),
        ("backend", "gpu"),
        ("frame_id", 7),
        ("autostart", "yes"),
    ],
)
def test_a_bad_value_is_refused_by_name(name, value):
    with pytest.raises(RestoreError, match=f"{name} must be"):
        Settings().changed({name: value})


def test_every_back_end_can_be_chosen():
    assert SETTINGS["backend"].choices == ("auto", *BACKENDS)


@pytest.mark.parametrize("name", SETTINGS)
def test_any_one_slip_in_a_name_is_refused(name):
    slips = {name.upper(), name.replace("_", "-"), name + "s"}
    for at in range(len(name) - 1):
        head, (one, two), tail = name[:at], name[at : at + 2], name[at + 2 :]
        slips |= {head + middle + tail for middle in (two + one, one, one + one + two, "x" + two)}
    for slip in (each for each in slips - {name} if len(each) > 4):
        with pytest.raises(RestoreError, match=f"Did you mean {name}"):
            refuse_misspellings([slip], SETTINGS)


def test_other_programs_names_are_not_taken_for_slips():
    others = ["mode", "stream2", "frame_rate", "image_frame", "left_calibration_file"]
    assert refuse_misspellings([*others, *SETTINGS], SETTINGS) is None
