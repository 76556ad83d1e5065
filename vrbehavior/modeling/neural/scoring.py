"""How the answers of any neural agent are scored."""

import pandas as pd

MAX_ROTATIONS = 6  # a trial with no answer after these has failed, and counts as wrong


def marked(done: pd.DataFrame) -> pd.DataFrame:
    """Add ``correct`` to trials that have ``response_match`` and ``is_match``."""
    is_right = done["response_match"] == done["is_match"]
    return done.assign(correct=is_right.to_numpy(bool, na_value=False))


def by_disparity(done: pd.DataFrame, column: str, name: str) -> dict[str, float]:
    """The mean of a column at each disparity, under keys such as ``name_60_deg``."""
    means = done.groupby("disparity_deg")[column].mean()
    return {f"{name}_{angle:g}_deg": float(mean) for angle, mean in means.items()}


def summarised(done: pd.DataFrame) -> dict[str, float]:
    """The accuracy of marked trials, and the mean actions of the correct match trials."""
    correct, is_match = done["correct"], done["is_match"].astype(bool)
    counted = done.assign(n_actions=done["n_actions"].where(correct & is_match))
    return {
        "accuracy": float(correct.mean()),
        "accuracy_match": float(correct[is_match].mean()),
        "accuracy_mirror": float(correct[~is_match].mean()),
        "failed": float(done["response_match"].isna().mean()),
        **by_disparity(counted, "n_actions", "actions"),
    }


def scores_row(test: str, split: str, seed: int, done: pd.DataFrame) -> dict[str, object]:
    """The columns of ``model evaluate`` that every agent has."""
    return {"images": test, "split": split, "seed": seed, "n_trials": len(done), **summarised(done)}
