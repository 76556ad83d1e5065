"""Data go one way through ``read``."""

import itertools
import sys

import pytest

import vrbehavior as vb
from tests.helpers import ROOT, read_quietly

LINE = ["finding", "opening", "joining", "repair", "merging", "quality", "Study"]


def stages_of_reading(source):
    """Return the stage of every call that ``read`` makes, and every making of a Study."""
    stages = []

    def note(frame, event, _):
        if event != "call":
            return
        module = frame.f_globals.get("__name__", "").split(".")
        if frame.f_code.co_qualname in ("record_of", "Study.__init__", "Behavior.__init__"):
            stages.append("Study")
        elif module[0] == "vrbehavior":
            stages.extend(name for name in LINE if name in module)

    sys.setprofile(note)
    try:
        read_quietly(source)
    finally:
        sys.setprofile(None)
    return [stage for stage, _ in itertools.groupby(stages)]


def test_a_log_passes_each_stage_once():
    assert stages_of_reading(vb.synthetic.grabbing_log(1, 8, loss_share=0.5).log) == LINE


@pytest.mark.parametrize(("folder", "judged"), [("behavior_2", []), ("bids_1", ["quality"])])
def test_our_own_folders_need_no_repair_and_become_a_study_once(folder, judged):
    stages = stages_of_reading(ROOT / "tests" / "formats" / folder)
    assert stages == ["finding", "opening", "merging", *judged, "Study"]
