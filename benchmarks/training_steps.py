"""The share of a step that the main process spends on its batch, with and without a worker.

Times are the main process's processor time, so a busy machine changes them little. Networks and
batches have their recipes' sizes. Only the tables that a stage computes beforehand are smaller.
"""

import time

from vrbehavior.modeling.neural.lookup import training_plan
from vrbehavior.modeling.neural.recipe import load_recipe
from vrbehavior.modeling.neural.training.batches import Batches, in_order
from vrbehavior.modeling.neural.training.machine import machine_for
from vrbehavior.modeling.neural.training.optimizer import Optimizer

N_STEPS = {
    ("compact", "renderer"): 8,
    ("compact", "symbolic"): 8,
    ("compact", "decision"): 100,
    ("general", "vision"): 8,
    ("general", "decision"): 100,
}
N_VIEWS = 64
WARM_UP_STEPS = 2


def with_few_views(name):
    recipe = load_recipe(name)
    stages = {key: part for key, part in recipe if hasattr(part, "n_views")}
    fewer = {key: part.model_copy(update={"n_views": N_VIEWS}) for key, part in stages.items()}
    return recipe.model_copy(update=fewer)


def step_costs_s(plan, name, stage, n_steps, workers):
    """The mean time to get a batch, and to learn from it."""
    drawing_s = learning_s = 0
    steps = range(WARM_UP_STEPS + n_steps)
    with (
        machine_for("cpu", 1, None, workers) as machine,
        in_order(Batches(stage.draw, 0, name), steps, machine) as batches,
    ):
        network = plan.model.get_submodule(name).train()
        optimizer = Optimizer(network, plan.stages[name][0], machine)
        ended_s = time.process_time()
        for step, drawn in zip(steps, batches, strict=False):
            began_s, drawn_s = ended_s, time.process_time()
            optimizer.step(stage.loss(drawn.batch), step)
            ended_s = time.process_time()
            if step >= WARM_UP_STEPS:
                drawing_s += drawn_s - began_s
                learning_s += ended_s - drawn_s
    return drawing_s / n_steps, learning_s / n_steps


def main():
    for (recipe, name), n_steps in N_STEPS.items():
        plan = training_plan(with_few_views(recipe))
        stage = plan.stages[name][1]()
        costs = [step_costs_s(plan, name, stage, n_steps, workers) for workers in (0, 1)]
        shares = [drawing_s / (drawing_s + learning_s) for drawing_s, learning_s in costs]
        print(
            f"{recipe} {name}: {shares[0]:.1%} with no worker ({costs[0][0] * 1000:.1f} ms), "
            f"{shares[1]:.1%} with one ({costs[1][0] * 1000:.1f} ms), "
            f"ratio {shares[1] / shares[0]:.2f}"
        )


if __name__ == "__main__":
    main()
