"""How ``flat-aligner`` does: on figures that we draw, and against people's times for polygons.

Run ``python -m benchmarks.flat_aligner [drawn] [people]``. The second needs ``VRBEHAVIOR_DATA``.
"""

import os
import resource
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.optimize import least_squares

import vrbehavior as vb
from benchmarks.flat_pictures import hand, in_a_row, letter, outlined, polygon, shown
from vrbehavior.modeling import quadrature
from vrbehavior.modeling.agents.clock import mean_unaided_s
from vrbehavior.modeling.agents.readiness import expected_effort
from vrbehavior.modeling.choosing import Pairs
from vrbehavior.modeling.expectation import filled_in

FONTS = ["DejaVuSerif", "DejaVuSansMono-Bold", "STIXGeneralItalic", "cmr10", "DejaVuSans"]
STYLES = {  # of the target, and of the other figure
    "clean": ({}, {}),
    "outlined": ({}, {}),
    "small": ({"side_px": 80},) * 2,
    "jagged": ({"smooth": False, "side_px": 150},) * 2,
    "JPEG": ({"jpeg": 40, "colours": ("gray", "orange")},) * 2,
    "unlike": ({"side_px": 360}, {"side_px": 120, "colours": ("black", "yellow")}),
    "one file": ({"colours": ("black", "white")},) * 2,
}
N_RUNS = 400
FITTED = ["unaided_s", "no_stick_s_per_deg", "no_stick_doubt_s", "time_per_symmetry"]


def figures(rng):
    def letters(characters):
        return [letter(character, rng.choice(FONTS)) for character in characters]

    return {
        "letters and digits": letters("FGJLPQRNSZ124579aefghkrty"),
        "nearly symmetric": [letter(c, font) for c in "BEK3" for font in FONTS[:2]],
        "of several pieces": letters("j?j?") + [letter(c) for c in "Йäéñ"],
        "polygons": [polygon(vertices) for vertices in quadrature.polygons(16, seed=12)],
        "hands": [hand(rng, shaded=n % 2) for n in range(8)],
    }


def drawn_trials(folder, kinds, styles, rng):
    """A same and a mirror pair of each figure in each style, at random angles."""
    rows = []
    for kind, inks in kinds.items():
        for ink, style in ((ink, style) for ink in inks for style in styles):
            ink = outlined(ink, 3) if style == "outlined" and kind != "hands" else ink
            target, target_file = shown(ink, **STYLES[style][0]), folder / f"target{len(rows)}.png"
            target.save(target_file)
            for is_match in (True, False):
                angle_deg, file = rng.uniform(-180, 180), folder / f"{len(rows)}.png"
                picture = shown(ink, angle_deg, not is_match, **STYLES[style][1])
                files = {"target": str(target_file), "movable": str(file)}
                if style == "one file":
                    picture, files = in_a_row(target, picture), {"image": str(file)}
                picture.save(file)
                row = {"kind": kind, "style": style, "is_match": is_match}
                rows.append(row | {"disparity_deg": abs(angle_deg)} | files)
    return pd.DataFrame(rows)


def drawn(folder):
    rng = np.random.default_rng(8)
    trials = drawn_trials(folder, figures(rng), STYLES, rng)
    agent, start_s = vb.modeling.FlatAlignerAgent(), time.process_time()
    expected = agent.expected(trials)
    print(f"{len(trials)} pairs, {len(trials) / (time.process_time() - start_s):.0f} a second")
    print(f"Peak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:.0f} MB")
    simulated = vb.modeling.simulate(agent, trials.assign(has_trace=False), N_RUNS).trials
    trials = trials.assign(
        right=expected["p_correct"] > 0.5,
        unanswered=expected["reason"].notna(),
        simulated=simulated["correct"].to_numpy(float).reshape(N_RUNS, -1).mean(axis=0),
        rt_s=expected["rt_s"],
        simulated_s=simulated["rt_s"].to_numpy(float).reshape(N_RUNS, -1).mean(axis=0),
    )
    for by in (["kind"], ["style"], np.zeros(len(trials))):
        groups = trials.groupby(by, sort=False)
        print(groups[["right", "unanswered", "simulated"]].mean().assign(n=groups.size()).round(3))
    angle = pd.cut(trials["disparity_deg"], range(0, 181, 45))
    times = trials.groupby([angle, "is_match"], observed=True)[["rt_s", "simulated_s"]]
    print(times.mean().unstack().round(2))
    return trials.join(expected[["p_match", "reason"]])


def hamrick_trials(folder):
    """The 720 pairs of Hamrick & Griffiths 2014, as we draw them, with people's means."""
    means = pd.read_csv(Path(os.environ["VRBEHAVIOR_DATA"]) / "hamrick-2014" / "human_means.csv")
    inks = [polygon(vertices) for vertices in quadrature.polygons()]
    names = [f"{folder}/{x.stimulus}_{x.theta:.0f}_{x.flipped}.png" for x in means.itertuples()]
    for pair, name in zip(means.itertuples(), names, strict=True):
        shown(inks[pair.stimulus], pair.theta, pair.flipped == "flipped").save(name)
    return means.assign(
        target=[f"{folder}/{shape}_0_same.png" for shape in means["stimulus"]],
        movable=names,
        is_match=means["flipped"] == "same",
        disparity_deg=np.minimum(means["theta"], 360 - means["theta"]),
    )


def held_out(predict, start, trials):
    """Predict each shape's times from a least-squares fit to the others. Also fit all shapes."""
    people_s, predicted_s = trials["rt_ms"].to_numpy() / 1000, np.zeros(len(trials))

    def fit(rows, start):
        return least_squares(
            lambda x: (predict(x) - people_s)[rows], start, bounds=(0, np.inf), x_scale="jac"
        ).x

    for shape in trials["stimulus"].unique():
        own = (trials["stimulus"] == shape).to_numpy()
        predicted_s[own] = predict(fit(~own, start))[own]
    return predicted_s, fit(slice(None), start)


def against_people(agent, trials):
    trials = filled_in(trials)
    pairs, percepts = Pairs.of(trials), agent.perceive(trials)

    def times_s(values):
        clock = replace(agent.clock, **dict(zip(FITTED, values, strict=False)))
        clock = clock if len(values) == len(FITTED) else replace(clock, time_per_symmetry=0)
        effort = expected_effort(agent, pairs, percepts, clock.angle_power)
        return mean_unaided_s(clock, effort, agent.readiness_spread)

    start, angle = [1, 0.005, 0.3, 0.1], trials["disparity_deg"].to_numpy() / 180
    mirror, expected = 1 - trials["is_match"].to_numpy(), agent.expected(trials)
    predicted_s, fitted = held_out(times_s, start, trials)
    predictions = {
        "the angle alone": angle,
        "a line in the angle, held-out shapes": held_out(
            lambda x: x[0] + x[1] * angle, [1, 1], trials
        )[0],
        "flat-aligner, held-out shapes": predicted_s,
        "the same without symmetry": held_out(times_s, start[:-1], trials)[0],
        "a curve told the angle and the answer, held-out shapes": held_out(
            lambda x: x[0] + x[1] * angle ** x[2] + x[3] * mirror, [1, 1, 1, 0.3], trials
        )[0],
        "flat-aligner as shipped, fitted to these": expected["rt_s"].to_numpy(),
    }
    table = pd.DataFrame(predictions)
    parts = {"all": table, "same": table[mirror == 0], "mirror": table[mirror == 1]}
    print(pd.DataFrame({k: x.corrwith(trials["rt_ms"]) for k, x in parts.items()}).round(3))
    print("Fitted to all shapes:", dict(zip(FITTED, fitted.round(4).tolist(), strict=True)))

    by_shape = np.array([*trials.groupby("stimulus").indices.values()])
    draws = np.random.default_rng(0).choice(by_shape, (2000, len(by_shape))).reshape(2000, -1)
    all_three = np.array([trials["rt_ms"], angle, predicted_s])
    gains = [np.diff(np.corrcoef(all_three[:, rows])[0, 1:]) for rows in draws]
    print("Gain on the angle, 95% over shapes:", np.quantile(gains, [0.025, 0.975]).round(3))
    print(f"Right by p_match: {(expected['p_correct'] > 0.5).mean():.3f}")
    print(f"Expected accuracy {expected['p_correct'].mean():.3f}")
    print(f"People's accuracy {trials['accuracy'].mean():.3f}")


if __name__ == "__main__":
    parts = sys.argv[1:] or ["drawn", "people"]
    with tempfile.TemporaryDirectory() as scratch:
        if "drawn" in parts:
            drawn(Path(scratch))
        if "people" in parts:
            against_people(vb.modeling.FlatAlignerAgent(), hamrick_trials(scratch))
