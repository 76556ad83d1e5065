"""Run by torchrun: trains and resumes in a folder, and notes each process's batches and weights."""

import hashlib
import json
import sys
from dataclasses import replace
from pathlib import Path

from torch import distributed

from tests.modeling.neural.small_plans import GENERAL, keeping_copies, plan_of
from vrbehavior.modeling.neural.training import loop
from vrbehavior.modeling.neural.training.machine import machine_for


def digest(tensors):
    return hashlib.sha256(b"".join(x.numpy().tobytes() for x in tensors)).hexdigest()


def main(root):
    batches, forward = [], loop._Learner.forward

    def noted(learner, batch):
        batches.append(digest(batch[:1]))
        return forward(learner, batch)

    def train(recipe, folder, machine, **options):
        batches.clear()
        plan = plan_of(recipe)
        loop.train(plan, folder, machine, **options)
        distributed.barrier()
        return {"batches": list(batches), "weights": digest(plan.model.state_dict().values())}

    loop._Learner.forward = noted
    whole, general = root / "smoke" / "whole", root / "general" / "whole"
    with machine_for("cpu", 1, None, workers=0) as machine:
        facts = {
            "whole": train("smoke", whole, machine, report=keeping_copies(whole)),
            "resumed": train("smoke", whole.with_name("renderer-10"), machine),
            "general": train(GENERAL, general, machine, report=keeping_copies(general)),
            "by workers": train(
                GENERAL, general.with_name("decision-4"), replace(machine, workers=1)
            ),
        }
    (root / f"{machine.rank}.json").write_text(json.dumps(facts))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
