"""Simulated stick and hand studies, damaged at random: is each trial right, or else unknown?

The simulation knows nothing of the rules by which traces are judged. Give the number of trials
and a seed, or take 20,000 and 0.
"""

import sys
import tempfile
import warnings
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.spatial.transform import Rotation

import vrbehavior as vb

QUATERNION = ["qx", "qy", "qz", "qw"]
DAMAGES = ["cut start", "cut end", "freeze", "freeze to the end", "empty", "zeros", "no rows"]
DAMAGES += ["stale start", "reset at the end", "reset", "glitch"]
PASSING = ["zeros", "glitch", "stale start", "reset at the end"]  # they may hide a freeze
ROUNDING_DEG = 0.02  # of a quaternion with four decimals
# A deflection that repeats or is 0 is what a thumb does too, so a stick's own log is spared those.
STICKS_OWN_DAMAGES = ["cut start", "cut end", "empty", "no rows", "stale start"]


@dataclass(frozen=True)
class Lab:
    """How one study is run and logged."""

    by_hand: bool
    form: str  # angle, quaternion, stick, or stick without gain
    rate_hz: float
    gain_deg_s: float
    ramp_s: float  # how long a thumb takes to push the stick; keys take no time
    noise_deg: float
    tremor_deg: float
    shakes_only_when_held: bool
    logs_held: bool
    clock: str
    jitter_s: float
    dropped_share: float
    decimals: int
    damaged_share: float

    @classmethod
    def at_random(cls, rng):
        """Draw a study's device, logging and share of damaged trials."""
        by_hand = rng.random() < 0.5
        forms = ["angle", "quaternion", "quaternion" if by_hand else "stick"]
        form = rng.choice([*forms, "quaternion" if by_hand else "stick without gain"])
        is_noisy = rng.random() < (0.7 if by_hand else 0.2) and "stick" not in form
        return cls(
            by_hand,
            form,
            rng.choice([30, 50, 60, 72, 80, 90, 120, 144]),
            rng.uniform(60, 720),
            rng.choice([0, 0, 0.03, 0.06]),
            is_noisy * rng.choice([0.01, 0.03, 0.1] if by_hand else [0.002, 0.01]),
            is_noisy * by_hand * rng.choice([0, 0.1, 0.2]),
            by_hand and rng.random() < 0.3,
            by_hand and rng.random() < 0.5,
            rng.choice(["restarts", "start_time", "runs on"]),
            rng.choice([0, 0.0005]),
            rng.choice([0, 0, 0.01]),
            rng.choice([4, 6]),
            rng.choice([0, 0.1, 0.5, 1]),
        )


def planned_turns(lab, rng):
    """Return each turn's onset, duration, size and axis, and the response time."""
    turns, now_s = [], rng.uniform(0.4, 1.5)
    for _ in range(rng.choice([0, 1, 1, 1, 2, 2, 3])):
        size_deg, axis = rng.uniform(30, 170), np.array([0, rng.choice([-1.0, 1.0]), 0])
        if lab.by_hand:
            duration_s = (0.35 + size_deg / 250) * rng.uniform(0.8, 1.6)
            axis = axis if lab.form == "angle" else Rotation.random(None, rng).apply(axis)
        else:
            speed_deg_s = lab.gain_deg_s * rng.choice([1, 1, rng.uniform(0.6, 1)])
            size_deg = max(size_deg, 0.12 * speed_deg_s)
            duration_s = size_deg / speed_deg_s + lab.ramp_s
        turns.append((now_s, duration_s, size_deg, axis))
        now_s += duration_s + rng.uniform(0.3 if lab.by_hand else 0.15, 0.8)
    return turns, round(now_s + rng.uniform(0.05, 0.8), 4)


def progress(lab, since_s, duration_s):
    """Return the share of a turn that is done: minimum-jerk, or at a stick's steady speed."""
    tau = (since_s / duration_s).clip(0, 1)
    if lab.by_hand:
        return 10 * tau**3 - 15 * tau**4 + 6 * tau**5
    ramp = max(lab.ramp_s / duration_s, 1e-9)
    rising, falling = tau.clip(max=ramp), (tau - 1 + ramp).clip(0)
    return (rising**2 / (2 * ramp) + (tau - rising) - falling**2 / (2 * ramp)) / (1 - ramp)


def turned(lab, time_s, start, turns):
    """Return the pose in each frame, without noise."""
    poses = Rotation.from_quat(np.tile(start.as_quat(), (len(time_s), 1)))
    for onset_s, duration_s, size_deg, axis in turns:
        done_deg = size_deg * progress(lab, time_s - onset_s, duration_s)
        poses = Rotation.from_rotvec(np.outer(done_deg, axis), degrees=True) * poses
    return poses


def sound_trial(lab, rng):
    """Return the frames' times, poses and grabs, and what the participant really did."""
    turns, rt_s = planned_turns(lab, rng)
    time_s = np.arange(0, rt_s, 1 / lab.rate_hz)
    about_y = Rotation.from_rotvec([0, rng.uniform(0, 360), 0], degrees=True)
    start = about_y if lab.form != "quaternion" else Rotation.random(None, rng)
    disparity_deg = rng.choice([0, 60, 120, 180])
    target = Rotation.from_rotvec([0, disparity_deg, 0], degrees=True) * start
    poses, held = turned(lab, time_s, start, turns), time_s < 0
    for onset_s, duration_s, *_ in turns:
        held |= np.abs(time_s - onset_s - duration_s / 2) < duration_s / 2 + 0.12
    truth = {
        "n_actions": len(turns),
        "planning_s": turns[0][0] if turns else np.nan,
        "decision_s": rt_s - turns[-1][0] - turns[-1][1] if turns else np.nan,
        "sizes_deg": [turn[2] for turn in turns],
        "longest_s": max((turn[1] for turn in turns), default=0),
        "disparity_deg": disparity_deg,
        "residual_deg": np.degrees((poses[-1] * target.inv()).magnitude()),
        "rt_s": rt_s,
        "start": start,
        "target": target,
        "turns": turns,
    }
    shaking_deg = rng.normal(0, lab.noise_deg, (len(time_s), 3))
    phases = 2 * np.pi * (np.outer(time_s, rng.uniform(8, 12, 3)) + rng.random(3))
    shaking_deg += lab.tremor_deg * np.sin(phases)
    shaking_deg *= [0, 1, 0] if lab.form == "angle" else 1
    if lab.shakes_only_when_held:
        shaking_deg = shaking_deg[np.maximum.accumulate(np.arange(len(held)) * held)]
    poses = (Rotation.from_rotvec(shaking_deg, degrees=True) * poses).as_quat()
    return time_s, poses, held, truth


def yaw_deg(poses):
    return np.degrees(2 * np.arctan2(poses[..., 1], poses[..., 3])) % 360


def as_logged(lab, poses):
    if lab.form == "quaternion":
        return poses
    if lab.form == "angle":
        return yaw_deg(poses)[:, None]
    steps_deg = np.diff(np.unwrap(yaw_deg(poses), period=360), append=np.nan)
    return np.nan_to_num(steps_deg * lab.rate_hz / lab.gain_deg_s)[:, None]


def damage(lab, kind, values, kept, rng):
    """Damage a trial's logged ``values``, or the mask of its ``kept`` rows, in place."""
    n = len(values)
    first = rng.integers(1, n - 1)
    span = slice(first, first + max(round(lab.rate_hz * np.exp(rng.uniform(-4.5, 0.5))), 1))
    elsewhere = as_logged(lab, Rotation.from_rotvec([[0, rng.uniform(0, 6.28), 0]] * 2).as_quat())
    elsewhere = rng.choice([-1, 1]) if "stick" in lab.form else elsewhere[0]
    zero = [0, 0, 0, 1] if lab.form == "quaternion" else 0
    if kind in ("cut start", "cut end"):
        kept[slice(first) if kind == "cut start" else slice(first, None)] = False
    elif kind == "no rows":
        kept[span] = False
    elif kind.startswith("freeze"):
        values[span if kind == "freeze" else slice(first, None)] = values[first - 1]
    elif kind in ("empty", "zeros", "glitch"):
        values[span] = {"empty": np.nan, "zeros": zero, "glitch": elsewhere}[kind]
    elif kind == "stale start":
        values[: rng.integers(1, 4)] = elsewhere
    elif kind == "reset at the end":
        values[-rng.integers(1, 4) :] = [values[0], zero, elsewhere][rng.integers(3)]
    elif lab.form == "angle":  # put back to the start, from where it turns on
        values[first:] += values[0] - values[first]
    elif not np.isnan(values[[0, first]]).any():
        known = first + np.flatnonzero(~np.isnan(values[first:, 0]))
        back = Rotation.from_quat(values[first]).inv() * Rotation.from_quat(values[0])
        values[known] = (Rotation.from_quat(values[known]) * back).as_quat()


def could_be_sound(lab, time_s, values, truth):
    """Whether the pose stays put to the end, from a moment at which a person could have stopped.

    A stick can stop at any time. A hand stops only between turns, and then only if the log of a
    sound trial can repeat a pose.
    """
    known = ~np.isnan(values[:, 0]) & (time_s < truth["rt_s"] - 0.11)
    time_s, values = time_s[known], values[known]
    # A reset moves a frozen pose by its noise, so only a change that goes on is movement.
    changes = (np.diff(values, axis=0) != 0).any(axis=1)
    changes = np.flatnonzero(changes & np.roll(changes, 1))
    stop_s = time_s[changes[-1] + 1] if len(changes) else 0
    hidden = [turn for turn in truth["turns"] if turn[0] + turn[1] > stop_s + 1e-9]
    if not hidden or not lab.by_hand:
        return bool(hidden)
    is_noisy = lab.noise_deg > 0
    if is_noisy and not lab.shakes_only_when_held:
        return False
    # A hand that has turned by less than its noise, or than two frames show, has not begun.
    onset_s, duration_s, size_deg, _ = hidden[0]
    done_deg = size_deg * progress(lab, np.array(stop_s - onset_s), duration_s)
    return done_deg < (5 if is_noisy else 0.5) or size_deg - done_deg < (5 if is_noisy else 0.5)


def shows_fewer_turns(lab, time_s, values, kept, truth):
    """Whether the log is, frame for frame, that of the same trial with some whole turns not made.

    A reset that undoes what a freeze or a loss hid leaves such a log. It may differ by a brief
    loss, of 0.1 s in all. A pose that trembles never matches, for its freeze can be seen.
    """
    if lab.noise_deg or "stick" in lab.form:
        return False
    for n_made in range(len(truth["turns"])):
        for made in combinations(truth["turns"], n_made):
            sound = as_logged(lab, turned(lab, time_s, truth["start"], made).as_quat())
            if lab.form == "angle":
                off_deg = np.abs((values - sound + 180) % 360 - 180)[:, 0]
            else:
                chords = [np.linalg.norm(values - q, axis=1) for q in (sound, -sound)]
                off_deg = np.degrees(2 * np.minimum(*chords))
            if (~(kept & (off_deg < ROUNDING_DEG))).sum() <= 0.1 * lab.rate_hz:
                return True
    return False


def simulated_study(lab, n_trials, rng):
    """Return a frame log, and the truth about each of its trials."""
    logs, truths = [], []
    for trial in range(n_trials):
        time_s, poses, held, truth = sound_trial(lab, rng)
        values, kept = as_logged(lab, poses), rng.random(len(time_s)) >= lab.dropped_share
        kinds = STICKS_OWN_DAMAGES if "stick" in lab.form else DAMAGES
        kinds = rng.choice(kinds, rng.integers(1, 4) * (rng.random() < lab.damaged_share))
        kept[0], is_plain = True, np.ones(len(kept), bool)
        for kind in kinds:
            before = values.copy()
            damage(lab, kind, values, kept, rng)
            if kind in PASSING:
                is_plain &= (values == before).all(axis=1)
        kept[rng.integers(len(kept))] |= not kept.any()
        values = values.round(lab.decimals - 2 * (lab.form == "angle"))
        can_freeze, seen = any("freeze" in kind for kind in kinds), kept & is_plain
        truth["is_exempt"] = can_freeze and could_be_sound(lab, time_s[seen], values[seen], truth)
        if "reset" in kinds:
            truth["is_exempt"] |= shows_fewer_turns(lab, time_s, values, kept, truth)
        truths.append(truth | {"damage": ", ".join(kinds)})
        began_s = 0 if lab.clock == "restarts" else 100 + 30 * trial
        jitter_s = rng.uniform(0, lab.jitter_s, len(time_s))
        columns = {"trial": trial + 1, "rt_s": truth["rt_s"], "start_time": began_s, "held": held}
        columns["time_s"] = (began_s + time_s + jitter_s).round(5)
        if lab.form == "quaternion":
            columns |= dict(zip(QUATERNION, values.T, strict=True))
            target = truth["target"].as_quat().round(6)
            columns |= {f"target_{q}": part for q, part in zip(QUATERNION, target, strict=True)}
        else:
            columns["angle_deg" if lab.form == "angle" else "stick"] = values[:, 0]
            for name, pose in (("movable_deg", "start"), ("target_deg", "target")):
                columns[name] = yaw_deg(truth[pose].as_quat()).round(4)
        logs.append(pd.DataFrame(columns)[kept])
    unlogged = ["start_time"] * (lab.clock != "start_time") + ["held"] * (not lab.logs_held)
    log = pd.concat(logs).drop(columns=unlogged).assign(participant="simulated", correct=True)
    return log, pd.DataFrame(truths)


def errors(lab, truth, trial, sizes_deg):
    """Name the values of a trial that are neither right nor unknown."""
    frame_s = 1 / lab.rate_hz
    # A hand's turn is timed by its speed, so its slow first and last 12% may go unseen.
    time_s = 0.03 + frame_s + (0.05 + 0.12 * truth.longest_s if lab.by_hand else frame_s)
    step_deg = 0 if lab.by_hand else lab.gain_deg_s * frame_s
    # Every frame that a stick's own log drops at the edge of a push loses that frame's turn.
    n_steps = 2 * truth.n_actions if "stick" in lab.form and lab.dropped_share else 1
    allowed = {"n_actions": 0, "planning_s": time_s, "decision_s": time_s, "disparity_deg": 3}
    allowed["residual_deg"] = 3 + n_steps * step_deg
    wrong = [
        name
        for name, most in allowed.items()
        if pd.notna(value := getattr(trial, name)) and abs(abs(value) - getattr(truth, name)) > most
    ]
    if pd.notna(trial.n_actions) and "n_actions" not in wrong:
        off_deg = np.abs(np.abs(sizes_deg) - truth.sizes_deg)
        wrong += ["amplitude_deg"] * bool((off_deg > 5 + 1.25 * step_deg).any())
    return ", ".join(wrong)


def judged_study(seed, n_trials):
    """Simulate, damage and analyse one study with default options. Return a row for each trial."""
    rng = np.random.default_rng(seed)
    lab = Lab.at_random(rng)
    log, truths = simulated_study(lab, n_trials, rng)
    table = truths[["damage", "is_exempt"]].assign(seed=seed, trial=truths.index + 1)
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings(action="ignore"):
        layout = Path(folder, "lab.toml")
        layout.write_text(f"[trace]\ngain_deg_s = {lab.gain_deg_s}" * (lab.form == "stick"))
        try:
            behavior = vb.analyze(vb.read(log, layout=layout))
        except vb.InputError as error:
            return table.assign(outcome="refused", wrong=str(error))
    trials = behavior.trials
    sizes_deg = dict(list(behavior.actions.groupby("trial")["amplitude_deg"]))
    table["wrong"] = [
        errors(lab, truth, trial, np.asarray(sizes_deg.get(trial.trial, [])))
        for truth, trial in zip(truths.itertuples(), trials.itertuples(), strict=True)
    ]
    is_wrong, is_exempt = table["wrong"] != "", table["is_exempt"].astype(bool)
    outcomes = {
        "like a sound trial": is_wrong & is_exempt,
        "wrong": is_wrong,
        "unknown": trials["n_actions"].isna(),
    }
    table["outcome"] = np.select(list(outcomes.values()), list(outcomes), "right")
    return table.assign(
        why_unknown=trials.get("why_unknown", pd.Series("", trials.index)).fillna("")
    )


def judged_studies(n_trials, seed, per_study=50):
    seeds = range(seed * 10_000, seed * 10_000 + n_trials // per_study)
    return pd.concat([judged_study(own, per_study) for own in seeds], ignore_index=True)


if __name__ == "__main__":
    n_trials, seed = [*map(int, sys.argv[1:]), *(20_000, 0)[len(sys.argv) - 1 :]]
    table = judged_studies(n_trials, seed)
    kind = np.where(table["damage"] == "", "undamaged", "damaged")
    print(pd.crosstab(table["outcome"], kind, colnames=[""], margins=True).to_string())
    if len(wrong := table[table["outcome"] == "wrong"]):
        print(wrong[["seed", "trial", "damage", "wrong"]].to_string(index=False))
