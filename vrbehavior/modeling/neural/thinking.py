"""An agent's account of one trial, which ``plot.thinking`` draws. This needs no torch."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from PIL import Image

from vrbehavior._utils.arrays import Floats

LETTERS_IN_WORDS = (
    "Letters spell the steps from cube to cube: right, left, up, down, forward (toward the viewer) "
    "and back."
)


@dataclass(frozen=True)
class Panel:
    """A picture that the agent was shown or imagined, with a title above and a label below."""

    picture: Image.Image
    title: str
    label: str = ""
    chains_px: Sequence[Floats] = ()  # places (place, xy) to mark with dots
    probabilities: Mapping[str, float] = field(default_factory=dict)  # of each choice it had
    lines_px: Sequence[Floats] = ()  # the reading (line, end, xy) of each figure, drawn back


@dataclass(frozen=True)
class Thinking:
    """Rows of panels, with a ``caption`` that explains them and the trial's ``outcome``."""

    rows: Sequence[Sequence[Panel]]
    caption: str
    outcome: str
