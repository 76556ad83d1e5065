"""Take the README's picture of the task: ``python -m docs.make_task_picture``.

It shows one trial in the headset that iwer emulates, from between the eyes: at onset, and while
the stick turns the right shape. It needs chromium and ``npm ci``.
"""

import tempfile
from pathlib import Path

import numpy as np
from PIL import Image

from tests.task.participant import pictures
from tests.task.participant.driving import InAHeadset, Lab, chromium

FILE = Path(__file__).parent / "figures" / "task.png"
PLAN = {"shapes": ["uuubbrrrf", "bbbdddrrb"], "disparities": [120], "trials": 4}

if __name__ == "__main__":
    with (
        tempfile.TemporaryDirectory() as scratch,
        chromium() as browser,
        Lab(browser, Path(scratch) / "plan", **PLAN) as study,
    ):
        person = pictures.seated(study, InAHeadset, (1280, 720))
        person.do("quest.fovy = 0.56; clock.draws = false")
        person.next_trial()
        person.do("clock.draws = true")
        at_onset = person.picture()
        person.stick(1)
        person.tick(10)
        both = np.hstack([at_onset, np.full((720, 16, 3), 255, np.uint8), person.picture()])
    Image.fromarray(both).reduce(2).save(FILE, optimize=True)
