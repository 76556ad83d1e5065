"""Which mirror image explains where the participants of Khazoum et al. 2025 stopped turning."""

import numpy as np
import scipy.optimize
from scipy.special import softmax

import vrbehavior as vb
from vrbehavior.modeling.agents.overlap import N_STEPS, STEP_DEG, TURNS_DEG, cube_fit


def gain_nats(misfit, stop_deg):
    """Fit stops ∝ exp(-d / T), blurred by a von Mises hand. Return the gain, T and κ."""

    def loss(logs):
        temperature, kappa = np.exp(logs)
        hand = softmax(kappa * np.cos(np.radians(stop_deg[:, None] - TURNS_DEG)), axis=1)
        return -np.log(N_STEPS * (softmax(-misfit / temperature, axis=1) * hand).sum(axis=1)).sum()

    best = scipy.optimize.minimize(loss, [0, 3], bounds=[(-3, 5), (0, np.log(1000 / STEP_DEG))])
    return -best.fun, *np.exp(best.x)


def main():
    trials = vb.analyze(vb.read(vb.datasets.khazoum_2025()[0])).trials
    trials = trials.query("not is_match and n_actions > 0")
    stop_deg = (trials["residual_deg"] + trials["target_deg"] - trials["movable_deg"]).to_numpy()
    aside_deg = np.abs((trials["residual_deg"] + 90) % 180 - 90)
    print(f"{len(trials)} stops, {(aside_deg <= 45).mean():.0%} within 45° of 0° or 180°")
    for pair in ("fb", "lr", "ud"):
        swapped = trials["shape"].str.translate(str.maketrans(pair, pair[::-1]))
        misfit = cube_fit(trials.assign(movable_shape=swapped))[:, 0]
        print(
            "{} swapped: {:.0f} nats, T = {:.2f}, κ = {:.0f}".format(
                pair, *gain_nats(misfit, stop_deg)
            )
        )


if __name__ == "__main__":
    main()
