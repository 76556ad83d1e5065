"""How often the rotation slope's 95% interval covers the truth, in simulated studies."""

import pandas as pd

import vrbehavior as vb

N_STUDIES, N_PARTICIPANTS, SLOPE_MS_PER_DEG = 1000, 15, 12.0


def main():
    studies = (
        vb.synthetic.response_times(N_PARTICIPANTS, slope_ms_per_deg=SLOPE_MS_PER_DEG, seed=seed)
        for seed in range(N_STUDIES)
    )
    fits = pd.concat(map(vb.stats.rotation_slope, studies))
    covered = (fits["ci_low"] <= SLOPE_MS_PER_DEG) & (fits["ci_high"] >= SLOPE_MS_PER_DEG)
    by_z = (fits["estimate"] - SLOPE_MS_PER_DEG).abs() <= 1.96 * fits["se"]
    print(f"Simulated studies: {N_STUDIES}, of which {fits['estimate'].isna().sum()} gave no fit")
    print(f"Covered by our t interval: {covered.mean():.1%} (no fit counts as a miss)")
    print(f"Covered by a z interval:   {by_z.mean():.1%}")
    print(f"Mean estimate: {fits['estimate'].mean():.2f} ms/° (truth {SLOPE_MS_PER_DEG})")


if __name__ == "__main__":
    main()
