"""Late frames put a session of our own task in doubt only where they can have changed a number."""

import pytest

import vrbehavior as vb
from tests.task.posting import Page
from vrbehavior.task.serving import serving

# A stick turns the shape from frame 36 to frame 60.
AT_REST = {frame for frame in range(2, 110) if frame % 6 < 2 and not 30 < frame < 66}
LOST = {
    "in rests": AT_REST,
    "within the turn": {42, 43, 44, 45, 50, 51},
    "one at its start": {35},
    "four at its start": {32, 33, 34, 35},
    "four before the answer": {-2, -3, -4, -5},
}


@pytest.mark.parametrize(
    ("lost", "answered_with", "verdict"),
    [
        ("in rests", "controller", "KEEP"),
        ("within the turn", "controller", "KEEP"),
        ("one at its start", "controller", "KEEP"),
        ("four before the answer", "keys", "KEEP"),
        ("four before the answer", "controller", "DOUBTFUL"),
        ("four at its start", "keys", "DOUBTFUL"),
    ],
)
def test_only_frames_that_time_a_turn_or_an_answer_count(
    cli, tmp_path, lost, answered_with, verdict
):
    vb.design(plan := tmp_path / "plan", participants=2, blocks=1, trials=8, disparities=[120])
    with serving(plan, 0) as server, Page(server.address) as page:
        page.open()
        for item in map(page.trial, range(1, 9)):
            item["values"]["answered_with"] = answered_with
            for column in item["frames"].values():
                for frame in sorted((n % len(column) for n in LOST[lost]), reverse=True):
                    del column[frame]
            assert page.send(item).is_success
    said = cli("check", plan / "logs", "--plan", plan).out
    assert (verdict in said, "came late" in said) == (True, verdict == "DOUBTFUL"), said
