"""The time and memory of a training step at the paper's size, beside the compact size."""

import json
import resource
import subprocess
import sys
import time

import numpy as np

from vrbehavior.modeling.neural.lookup import training_plan
from vrbehavior.modeling.neural.recipe import load_recipe
from vrbehavior.modeling.neural.training.machine import machine_for
from vrbehavior.modeling.neural.training.optimizer import Optimizer

STAGES = ("renderer", "symbolic", "decision")


def step_cost(recipe, name):
    """Of a stage's second step, with its batch. The first also sets the optimiser up."""
    plan = training_plan(load_recipe(recipe))
    schedule, make_stage = plan.stages[name]
    with machine_for("cpu", 1, None) as machine:
        stage, network = make_stage(), plan.model.get_submodule(name).train()
        optimizer = Optimizer(network, schedule, machine)
        for step in range(2):
            began_s = time.process_time()
            loss = stage.loss(stage.draw(np.random.default_rng(step)))
            optimizer.step(loss, step)
    return {
        "step_s": time.process_time() - began_s,
        "peak_gb": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9,  # on Linux
        "loss": loss.item(),
    }


def main():
    costs = {}
    for case in [("compact", "renderer"), *(("paper", name) for name in STAGES)]:
        output = subprocess.check_output([sys.executable, "-m", "benchmarks.paper_size", *case])
        costs[case] = json.loads(output)
        print(*case, {key: round(value, 2) for key, value in costs[case].items()})
    ratio = costs["paper", "renderer"]["step_s"] / costs["compact", "renderer"]["step_s"]
    print(f"A renderer step, paper over compact: {ratio:.0f}")


if __name__ == "__main__":
    if sys.argv[1:]:
        print(json.dumps(step_cost(*sys.argv[1:])))
    else:
        main()
