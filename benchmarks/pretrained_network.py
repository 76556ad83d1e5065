"""How the DINOv2 agent of docs/your-own-agent.md does. It runs that page's own code.

It needs ``transformers``, the Hugging Face hub and ``VRBEHAVIOR_DATA``.
"""

import os
import re
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

import vrbehavior as vb
from benchmarks.flat_aligner import drawn_trials
from benchmarks.flat_pictures import letter, polygon
from vrbehavior.modeling import quadrature

PAGE = Path(__file__).parents[1] / "docs" / "your-own-agent.md"


def run_example():
    """Run the page's block that needs the hub, and return the names that it defines."""
    (block,) = re.findall(r"```python needs-hub\n(.*?)```", PAGE.read_text("utf-8"), re.DOTALL)
    names = {"__name__": __name__}
    exec(block, names)
    return names


def report(title, agent, trials, by):
    runs = vb.modeling.simulate(agent, trials, 400).trials
    means = runs.astype({"correct": float}).groupby(by(runs["disparity_deg"]), observed=True)
    print(f"{title}: {len(trials)} pairs, {runs['correct'].mean():.3f} correct")
    print(means[["correct", "rt_s"]].mean().round(2).T)


def main():
    agent, data = run_example()["Dino"](), Path(os.environ["VRBEHAVIOR_DATA"])
    images = data / "ganis-kievit-images"
    files = sorted((images / "score").glob("*.jpg"))
    trials = pd.DataFrame(
        {
            "image": map(str, files),
            "disparity_deg": [int(file.stem.split("_")[1]) for file in files],
            "is_match": [not file.stem.endswith("_R") for file in files],
        }
    )
    report("Ganis & Kievit, score/", agent, trials, lambda angle_deg: angle_deg)

    rng = np.random.default_rng(0)
    kinds = {
        "letters": [letter(character) for character in "FGJLPQR2457k"],
        "polygons": [polygon(vertices) for vertices in quadrature.polygons(12)],
    }
    with tempfile.TemporaryDirectory() as folder:
        trials = drawn_trials(Path(folder), kinds, ["clean"], rng)
        report("Letters and polygons", agent, trials, lambda x: pd.cut(x, range(0, 181, 60)))

    people = vb.read(data / "spacetop" / "trials.csv")
    print(vb.compare_items(people, agent, images=images, n_jobs=1).to_string())


if __name__ == "__main__":
    main()
