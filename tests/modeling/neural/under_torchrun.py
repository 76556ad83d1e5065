"""Run by torchrun: trains a recipe, and notes each process's batches and last weights.

The arguments are the folder, the number of batches after which every process dies, and the recipe.
"""

import hashlib
import json
import os
import sys
from pathlib import Path

from vrbehavior.modeling.neural.lookup import training_plan
from vrbehavior.modeling.neural.recipe import load_recipe
from vrbehavior.modeling.neural.training import loop
from vrbehavior.modeling.neural.training.machine import machine_for


def digest(tensors):
    return hashlib.sha256(b"".join(x.numpy().tobytes() for x in tensors)).hexdigest()


def main(folder, last_batch, recipe):
    batches, draw = [], loop.Run._batch

    def noted(run, stage, name, number):
        if len(batches) == last_batch:
            os._exit(1)
        batch = draw(run, stage, name, number)
        batches.append(digest(batch[:1]))
        return batch

    loop.Run._batch = noted
    plan = training_plan(load_recipe(recipe))
    with machine_for("cpu", 1, None) as machine:
        loop.train(plan, folder, machine)
    facts = {"batches": batches, "weights": digest(plan.model.state_dict().values())}
    Path(f"{folder}-{machine.rank}.json").write_text(json.dumps(facts))


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]), sys.argv[3])
