"""The neural agent's speed from pixels, batched and one trial at a time, and on the real study."""

import time

import torch

from benchmarks.processes import medians, python
from vrbehavior import modeling
from vrbehavior.modeling.neural.compact.agent import NeuralAgent
from vrbehavior.modeling.neural.compact.networks.model import BATCH_SIZE

N_TRIALS = 512
STUDY = """
import vrbehavior as vb
vb.modeling.simulate("neural", vb.read(vb.datasets.khazoum_2025()[0]).trials)
"""


def trials_per_second(networks, targets, movables, batch_size):
    began = time.perf_counter()
    for start in range(0, len(targets), batch_size):
        networks.think(targets[start : start + batch_size], movables[start : start + batch_size])
    return len(targets) / (time.perf_counter() - began)


def main():
    torch.set_num_threads(1)
    networks = NeuralAgent().networks
    pairs = modeling.render_pairs(modeling.balanced_trials(N_TRIALS, "validation"))
    trials_per_second(networks, *(views[:BATCH_SIZE] for views in pairs), BATCH_SIZE)  # warms up
    single, batched = (trials_per_second(networks, *pairs, size) for size in (1, BATCH_SIZE))
    print(f"One at a time: {single:.0f} trials/s. Batched: {batched:.0f} trials/s, on one thread")
    print(f"Batched over one at a time: {batched / single:.1f}")
    medians({"the study's 1,450 trials, whole process": python(STUDY)}, rounds=1)


if __name__ == "__main__":
    main()
