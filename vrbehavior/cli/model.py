"""The model command, which groups the commands that need PyTorch."""

import typer

from vrbehavior.cli import model_ablate, model_evaluate, model_judge, model_train

app = typer.Typer(
    no_args_is_help=True,
    help="Run, score or train the neural agents, which do the task from pictures.",
)


@app.callback()
def _needs_torch() -> None:
    from vrbehavior.modeling.registry import require_torch

    require_torch()


for command in (model_evaluate.evaluate, model_judge.judge, model_train.train, model_ablate.ablate):
    app.command()(command)
