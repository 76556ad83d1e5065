"""Are the task's pictures the plan's? ``python -m benchmarks.task_pictures``

The general agent judges a screenshot of each of 64 trials with default settings: on a screen, and
in the left eye of the headset that iwer emulates. Each shape is also compared with our own
rendering of it and of its mirror image. It needs chromium, ``npm ci`` and PyTorch.
"""

import tempfile
from pathlib import Path

import numpy as np
from PIL import Image

import vrbehavior as vb
from tests.task.participant import pictures
from tests.task.participant.driving import DRAWS, AtAScreen, InAHeadset, Lab, chromium

PLAN = {"trials": 64, "disparities": [0, 60, 120, 180]}


def measure(browser, folder: Path, kind) -> None:
    (folder / "shots").mkdir(parents=True)
    likeness = []
    with Lab(browser, folder / "plan", **PLAN) as study:
        person = study.seat(kind, size=(1280, 640), scripts=[DRAWS]).enter()
        while (row := person.next_trial()) is not None:
            picture = person.picture()
            if kind is InAHeadset:
                picture = pictures.halves(picture)[0]
            Image.fromarray(picture).save(folder / "shots" / f"{row['trial']:02}.png")
            likeness += pictures.likeness_to_ours(picture, row)
            person.answer_rightly(after_frames=1)
    judged = vb.modeling.judge(folder / "shots", agent="neural-general").sort_values("image")
    agrees = judged["response_match"].eq(person.rows["is_match"].to_numpy()).fillna(False)
    planned, mirrored = np.transpose(likeness)
    print(
        f"{kind.__name__}: the agent agrees with the plan in {agrees.sum()} of {len(agrees)} "
        f"trials; {(planned > mirrored).sum()} of {len(planned)} shapes are more like our "
        f"rendering than like its mirror image (median r = {np.median(planned):.2f} and "
        f"{np.median(mirrored):.2f})"
    )


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch, chromium() as browser:
        for kind in (AtAScreen, InAHeadset):
            measure(browser, Path(scratch) / kind.__name__, kind)


if __name__ == "__main__":
    main()
