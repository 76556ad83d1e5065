"""Judge a lab's pictures with a neural agent. PyTorch is imported only when that is asked for."""

import pandas as pd

from vrbehavior._utils.files import PathLike
from vrbehavior.modeling.neural.picture_list import PictureList
from vrbehavior.modeling.registry import require_torch


def judge(
    pairs: PathLike,
    *,
    agent: str | None = None,
    weights: PathLike | None = None,
    images: PathLike | None = None,
) -> pd.DataFrame:
    """Have a neural agent say "same" or "different" to pairs of figures in picture files.

    This does the same as the command ``vrbehavior model judge``. It needs PyTorch.

    Parameters
    ----------
    pairs : str or pathlib.Path
        A picture that holds two figures, a folder of such pictures, or a table file that lists
        pictures. A table names one file for each pair in a column ``image``, or two in the columns
        ``target`` and ``movable``. Of a folder that holds a ``pairs.csv``, that table is used.
    agent : {"neural", "neural-general"}, default None
        ``"neural-general"`` takes chains of cubes in any style. ``"neural"`` takes only line
        drawings in the style of Khazoum et al. 2025, with one figure in each file. By default, the
        agent is the one that ``weights`` belong to. Without weights, it is ``"neural"`` for two
        files a pair and ``"neural-general"`` for one. The names of their recipes, ``"compact"``
        and ``"general"``, are accepted too.
    weights : str or pathlib.Path, default None
        The folder or weights file of your own training run. By default, the shipped weights.
    images : str or pathlib.Path, default None
        The folder that holds the pictures which a table names. By default, the table's own folder.

    Returns
    -------
    pandas.DataFrame
        A row for each pair. The columns of your table come first, as text, and one whose name is
        needed below gets the ending ``_in_file``. Without a table, ``image`` names each file.

        - ``response_match``: True for "same", False for "different", and missing for no answer.
        - ``n_actions``: how many rotations the agent made.

        ``"neural-general"`` also adds these:

        - ``p_match``: its probability that the figures are the same.
        - ``familiar``: whether it found two figures that look like chains of cubes.
        - ``reason``: why it gave no answer, where it gave none.

    Examples
    --------
    Draw an object from two sides, put both views in one picture, and judge that.

    >>> import numpy as np
    >>> from PIL import Image
    >>> import vrbehavior as vb
    >>> views = vb.modeling.render("bbbdddrrb", [20, 140])
    >>> Image.fromarray(np.hstack(views)).save("pair.png")
    >>> vb.modeling.judge("pair.png")[["image", "response_match", "n_actions"]]
          image  response_match  n_actions
    0  pair.png            True          1
    """
    require_torch()
    from vrbehavior.modeling.neural.lookup import load_agent

    listed = PictureList(pairs, images)
    return listed.beside(load_agent(agent, weights, listed.default_agent).judge(listed))
