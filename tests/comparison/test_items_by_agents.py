import numpy as np
import pandas as pd
import pytest

import vrbehavior as vb
from vrbehavior.stimuli.shapes import mirror_pair

SPELLINGS = vb.modeling.objects("validation")
# Twelve objects, none of which is another's mirror image.
OBJECTS = list({mirror_pair(name): name for name in SPELLINGS}.values())[:12]
NO_ACTIONS = pd.DataFrame(columns=["stimulus", "amplitude_deg"])


def in_name(table, pattern):
    which, names = pd.factorize(table["image"])
    return pd.Series(names.str.extract(pattern)[0].to_numpy()[which], table.index)


def clutter_of(table):
    """A property of each picture that an agent can see: here it stands in the file's name."""
    return in_name(table, r"(\d+)\.png").astype(float).to_numpy() / 1000


def study(per_shape_s=0.0, per_clutter_s=(0.0,) * 8):
    """Each object and its mirror image in six items, whose times have the effects given."""
    rng = np.random.default_rng(0)
    index = pd.MultiIndex.from_product([range(12), [0, 1], [50, 100, 150], [True, False]])
    items = index.to_frame(False, ["object", "mirrored", "disparity_deg", "is_match"])
    items["shape"] = [
        vb.modeling.mirror(OBJECTS[n]) if mirrored else OBJECTS[n]
        for n, mirrored in items[["object", "mirrored"]].to_numpy()
    ]
    numbers = rng.permutation(1000)[: len(items)]
    items["image"] = [
        f"{OBJECTS[n]}-{x}.png" for n, x in zip(items["object"], numbers, strict=True)
    ]
    trials = pd.DataFrame({"participant": range(len(per_clutter_s))}).merge(items, how="cross")
    trials["rt_s"] = 5 + trials["disparity_deg"] / 100 + rng.normal(0, 0.3, len(trials))
    trials["rt_s"] += per_shape_s * rng.normal(size=12)[trials["object"]]
    trials["rt_s"] += np.take(per_clutter_s, trials["participant"]) * clutter_of(trials)
    return trials.assign(trial=trials.index, response_match=trials["is_match"])


class Timer:
    """Is always right, and takes the time that a subclass gives."""

    def act(self, stimuli, rng):
        responses = {"response_match": stimuli["is_match"], "rt_s": self.time_s(stimuli)}
        return pd.DataFrame(responses), NO_ACTIONS


class Memoriser(Timer):
    """Remembers people's mean time on each object, and takes their overall mean on any other."""

    def fit(self, behavior):
        trials = behavior.trials
        self.memory = trials["rt_s"].groupby(self.object_of(trials)).mean()
        return self

    def object_of(self, table):
        return in_name(table, r"([a-z]+)-\d+\.png")

    def time_s(self, stimuli):
        remembered_s = self.object_of(stimuli).map(self.memory).fillna(self.memory.mean())
        return remembered_s + 0.01 * clutter_of(stimuli)


class Learner(Timer):
    """Learns how much time the clutter takes."""

    def fit(self, behavior):
        self.slope_s = np.polyfit(clutter_of(behavior.trials), behavior.trials["rt_s"], 1)[0]
        return self

    def time_s(self, stimuli):
        return 5 + self.slope_s * clutter_of(stimuli)


def time_row(trials, agent, **options):
    scores = vb.compare_items(vb.Study(trials), agent, n_splits=1, n_jobs=1, **options)
    return scores.query("measure == 'rt_s'").iloc[0]


def test_remembering_a_shape_or_its_mirror_image_earns_nothing():
    trials = study(per_shape_s=1)
    row = time_row(trials, Memoriser())
    assert (row["held_out"], row["n_shapes"]) == ("people and shapes", 12)
    # Pooled over the folds, the fits' own means would make this strongly negative.
    assert abs(row["estimate"]) < 0.2
    assert row["partialled_out"].endswith("their product, differences between folds")
    # The control: where mirror images pass for other shapes, the memory pays.
    apart = trials.assign(name=trials["object"] * 2 + trials["mirrored"])
    assert time_row(apart, Memoriser(), shape="name")["estimate"] > 0.6


def test_without_shapes_it_says_that_only_items_were_held_out():
    row = time_row(study(per_shape_s=1).drop(columns="shape"), Memoriser())
    assert row["held_out"] == "people and items"
    assert "may have seen the shape" in row["note"]
    assert pd.isna(row["n_shapes"])
    assert row["estimate"] > 0.9


def test_a_fit_is_scored_only_against_the_people_whom_it_did_not_see():
    # Each of two people is best predicted by their own fit, and worst by the other's.
    assert time_row(study(per_clutter_s=(3, -1)), Learner())["estimate"] < -0.5
    assert time_row(study(per_clutter_s=(3, 1)), Learner())["estimate"] > 0.5


def test_an_agent_that_learns_the_cause_reaches_the_ceiling():
    row = time_row(study(per_clutter_s=(0.5,) * 8), Learner())
    assert row["estimate"] == pytest.approx(row["ceiling"], abs=0.05)
    assert row["ci_low"] < row["estimate"] < row["ci_high"]


def test_an_agent_with_nothing_to_fit_scores_as_its_table_does():
    class Fixed(Timer):
        def time_s(self, stimuli):
            return 1 + clutter_of(stimuli)

    trials = study(per_clutter_s=(0.5,) * 4)
    table = trials[["image"]].assign(p_match=0.5, rt_s=1 + clutter_of(trials))
    of_agent, of_table = time_row(trials, Fixed()), time_row(trials, table)
    assert of_agent["held_out"] == "nothing was fitted"
    numbers = ["estimate", "ci_low", "ci_high", "ceiling"]
    assert of_agent[numbers].tolist() == pytest.approx(of_table[numbers].tolist())


def test_one_participant_cannot_be_held_out():
    with pytest.raises(vb.InputError, match="only one"):
        time_row(study(per_clutter_s=(1,)), Learner())
