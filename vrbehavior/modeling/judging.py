"""Judge a lab's pictures with a neural agent. PyTorch is imported only when that is asked for."""

import pandas as pd

from vrbehavior._utils.files import PathLike
from vrbehavior.modeling.registry import require_torch


def judge(
    pairs: PathLike,
    *,
    agent: str | None = None,
    weights: PathLike | None = None,
    images: PathLike | None = None,
) -> pd.DataFrame:
    """Say "same" or "different" to pairs of figures, as ``vrbehavior model judge`` does.

    ``pairs`` is a picture that holds two figures, a folder of them, or a table file that names
    pictures in a column ``image``, or in columns ``target`` and ``movable``. Names count from the
    table's folder, or from ``images``. The table's own columns come back as text.

    ``agent`` is ``"general"``, or ``"compact"``, which knows only the paper's style and is the
    default for two files. Both add ``response_match`` and ``n_actions``. The general agent also
    adds ``p_match``, ``familiar`` and, where it gives no answer, the ``reason``.
    """
    require_torch()
    from vrbehavior.modeling.neural import judging
    from vrbehavior.modeling.neural.picture_list import PictureList

    listed = PictureList(pairs, images)
    if judging.agent_for(listed, agent, weights) == "general":
        return judging.judged_by_general(listed, weights)
    return judging.judged_by_compact(listed, weights)
