"""The two figures of each pair: cut out of a lab's pictures, or drawn from the trial's shapes."""

from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any, Generic, TypeVar

import numpy as np
import pandas as pd
from PIL import Image

from vrbehavior.data import schema
from vrbehavior.errors import InputError, refuse
from vrbehavior.modeling.pictures import file_columns, has_pictures, require_files, version_of
from vrbehavior.modeling.running import rows_taken_from
from vrbehavior.stimuli import pairs, trial_scenes
from vrbehavior.stimuli.images import read_picture
from vrbehavior.stimuli.ray_casting import Scene
from vrbehavior.stimuli.segmentation import Figure, NoFiguresError, find_figures

Seen = TypeVar("Seen")
# Where a figure is: a Scene to draw, or a file, how many figures it holds, and which one is meant.
Source = Scene | tuple[str, int, int]


def _in_files(pair: Mapping[Any, Any], row: int) -> tuple[Source, Source]:
    named = {name: value for name, value in pair.items() if not pd.isna(value)}
    if "target" in named and "movable" in named:
        return (named["target"], 1, 0), (named["movable"], 1, 0)
    if "image" not in named:
        raise refuse(
            "this trial names a picture of only one of its figures",
            "Name a file for each figure in the columns target and movable (or target, "
            "alternative_1, alternative_2 and so on), or one file with all of them in image",
            file=schema.place_of("trials"),
            row=row + 2,
        )
    n_figures = 1 + int(named.get("n_alternatives", 1))
    return (named["image"], n_figures, 0), (named["image"], n_figures, int(named["alternative"]))


def sources_of(stimuli: pd.DataFrame) -> list[tuple[Source, Source]]:
    """Return where each pair's target and movable figure are. Named pictures come before shapes."""
    require_files(stimuli)
    is_named, found = has_pictures(stimuli), {}
    columns = [*file_columns(stimuli), "n_alternatives", "alternative"]
    named = stimuli.reindex(columns=columns).fillna({"alternative": 1}).to_dict("records")
    for row in np.flatnonzero(is_named).tolist():
        found[row] = _in_files(named[row], row)
    if drawn := np.flatnonzero(~is_named).tolist():
        with rows_taken_from(drawn):
            views = trial_scenes.views_about_any_axis(stimuli.take(drawn).reset_index(drop=True))
        found |= dict(
            zip(drawn, (trial_scenes.scenes_of(v) for _, v in views.iterrows()), strict=True)
        )
    return [found[row] for row in range(len(stimuli))]


def figures_in(path: str, n_figures: int | None, *, flat: bool = False) -> list[Figure] | str:
    """Return the figures in a picture file, the target first, or the reason why there are none."""
    try:
        return find_figures(read_picture(Path(path)), n_figures, flat=flat)
    except NoFiguresError as error:
        return f"the picture {Path(path).name} {error}"
    except InputError as error:
        return f"{Path(path).name}: {error.problems[0].what}"


def _drawn(scene: Scene) -> Image.Image:
    return pairs.picture(scene, pairs.PAPER_STYLE).convert("RGB")


def _key(source: Source) -> tuple[object, ...]:
    """Return what is the same for all the figures of one picture, as long as that is unchanged."""
    if isinstance(source, Scene):
        return source.shape, source.pose.tobytes()
    return *source[:2], version_of(source[0])


def _place(source: Source) -> int:
    return 0 if isinstance(source, Scene) else source[2]


class SeenFigures(Generic[Seen]):
    """Applies ``see`` once to each figure, however many pairs show it, and keeps the result."""

    def __init__(self, see: Callable[[Figure], Seen], *, flat: bool = False) -> None:
        self._see, self._flat = see, flat
        self._memory: dict[object, list[Seen] | str] = {}

    def figure(self, source: Source) -> Seen | str:
        """Return what was seen of one figure, or the reason why it could not be found."""
        key = _key(source)
        if key not in self._memory:
            if isinstance(source, Scene):
                figures: list[Figure] | str = find_figures(_drawn(source), 1)
            else:
                figures = figures_in(*source[:2], flat=self._flat)
            self._memory[key] = figures if isinstance(figures, str) else [*map(self._see, figures)]
        seen = self._memory[key]
        return seen if isinstance(seen, str) else seen[_place(source)]

    def pairs(self, stimuli: pd.DataFrame) -> Iterator[tuple[Seen, Seen] | str]:
        """Yield what was seen of each pair's target and movable figure, or why nothing was."""
        for sources in sources_of(stimuli):
            target, movable = map(self.figure, sources)
            if isinstance(target, str):
                yield target
            else:
                yield movable if isinstance(movable, str) else (target, movable)


def _pictures(source: Source, row: int) -> list[Image.Image]:
    """Return every figure of the picture that a figure is in."""
    if isinstance(source, Scene):
        return [_drawn(source)]
    path, n_figures, _ = source
    if n_figures == 1:
        return [read_picture(Path(path))]
    if isinstance(figures := figures_in(path, n_figures), str):
        figures = figures_in(path, n_figures, flat=True)  # the user's agent may be for either kind
    if isinstance(figures, str):
        remedy = "Save each figure in a file of its own, and name those in target and movable"
        raise refuse(figures, remedy, file=schema.place_of("trials"), row=row + 2)
    return [figure.picture for figure in figures]


def pictures_of(stimuli: pd.DataFrame) -> tuple[list[Image.Image], list[Image.Image]]:
    """Return a picture of the target and of the movable figure of each pair, for your own agent.

    A figure in a file of its own comes as the whole file. Figures that share the file in the column
    ``image`` are cut out of it. A trial that names no pictures is drawn from its shape and
    orientations, in the style of Khazoum et al. 2025.

    Parameters
    ----------
    stimuli : pandas.DataFrame
        The rows that an agent's ``act`` or an aligner's perception is given.

    Returns
    -------
    targets, movables : list of PIL.Image.Image
        An RGB picture for each row. Their sizes may differ. Rows that show the same figure share
        one object, so copy a picture before you draw on it.

    Examples
    --------
    >>> import vrbehavior as vb
    >>> targets, movables = vb.modeling.pictures_of(vb.modeling.balanced_trials(8))
    >>> len(targets), movables[0].size
    (8, (128, 128))
    """
    opened: dict[object, list[Image.Image]] = {}

    def picture(source: Source, row: int) -> Image.Image:
        if (key := _key(source)) not in opened:
            opened[key] = _pictures(source, row)
        return opened[key][_place(source)]

    both = [[picture(x, row) for x in pair] for row, pair in enumerate(sources_of(stimuli))]
    return [pair[0] for pair in both], [pair[1] for pair in both]
