"""Run by torchrun: trains `smoke`, and notes each process's batches and last weights.

The arguments are the folder, and the number of batches after which every process dies.
"""

import hashlib
import json
import os
import sys
from pathlib import Path

from vrbehavior.modeling.neural import loop, training
from vrbehavior.modeling.neural.machine import machine_for
from vrbehavior.modeling.neural.recipe import load_recipe


def digest(tensors):
    return hashlib.sha256(b"".join(x.numpy().tobytes() for x in tensors)).hexdigest()


def main(folder, last_batch):
    batches, draw = [], loop.Run._batch

    def noted(run, stage, name, number):
        if len(batches) == last_batch:
            os._exit(1)
        batch = draw(run, stage, name, number)
        batches.append(digest(batch[:1]))
        return batch

    loop.Run._batch = noted
    course = training.course_of(load_recipe("smoke"))
    with machine_for("cpu", 1, None) as machine:
        training.train(course, folder, machine)
    facts = {"batches": batches, "weights": digest(course.model.state_dict().values())}
    Path(f"{folder}-{machine.rank}.json").write_text(json.dumps(facts))


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]))
