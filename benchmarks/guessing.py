"""How often the checks of guessing flag simulated people who guess, and people who do not."""

import numpy as np
import pandas as pd

import vrbehavior as vb

N_PEOPLE = 500
FLAGS = ["is_near_chance", "starts_guessing", "is_one_sided"]

# The chance of a right answer, from a trial's place (0 to 1), disparity and kind.
SOUND = {
    "95% correct": lambda place, deg, match: 0.95,
    "85% correct": lambda place, deg, match: 0.85,
    "98% at 0° and 62% at 180°": lambda place, deg, match: 0.98 - 0.002 * deg,
    "the same, the largest angles last": lambda place, deg, match: 0.98 - 0.002 * deg,
    "learns, from 75% to 95%": lambda place, deg, match: 0.75 + 0.2 * place,
    "95% on match, 82% on mirror": lambda place, deg, match: np.where(match, 0.95, 0.82),
}
GUESSING = {
    "throughout": ("is_near_chance", lambda place, deg, match: 0.5),
    "from half-way": ("starts_guessing", lambda place, deg, match: 0.93 - 0.43 * (place >= 0.5)),
    "the last quarter": (
        "starts_guessing",
        lambda place, deg, match: 0.93 - 0.43 * (place >= 0.75),
    ),
    "on mirror trials": ("is_one_sided", lambda place, deg, match: np.where(match, 0.93, 0.5)),
}


def flags_of(chance, n_trials, rng, *, is_blocked=False):
    cells = np.tile(np.arange(n_trials) % 8, (N_PEOPLE, 1))
    cells = (np.sort(cells) if is_blocked else rng.permuted(cells, axis=1)).ravel()
    who, trial = np.indices((N_PEOPLE, n_trials)).reshape(2, -1)
    deg, match = 60.0 * (cells // 2), cells % 2 == 0
    correct = rng.random(len(who)) < chance(trial / n_trials, deg, match)
    columns = {"disparity_deg": deg, "is_match": match, "correct": correct}
    return vb.stats.quality(pd.DataFrame({"participant": who, "trial": trial, **columns}))[FLAGS]


def main():
    rng, rates = np.random.default_rng(0), {}
    for n in (4, 16, 48, 96, 192):
        rates[n] = {
            f"false: {name}": flags_of(chance, n, rng, is_blocked="last" in name).any(axis=1).mean()
            for name, chance in SOUND.items()
        }
        for name, (flag, chance) in GUESSING.items():
            rates[n][f"missed: guesses {name}"] = 1 - flags_of(chance, n, rng)[flag].mean()
    print(f"Percent of {N_PEOPLE:,} simulated people, by their number of trials")
    print((100 * pd.DataFrame(rates)).round(1).to_string())


if __name__ == "__main__":
    main()
