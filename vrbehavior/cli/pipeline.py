"""From logs to a Behavior: the options that several commands share."""

import functools
import inspect
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from vrbehavior.cli import options
from vrbehavior.errors import refuse

if TYPE_CHECKING:
    from vrbehavior.behavior import Behavior


def _option(metavar: str, text: str) -> Any:
    return Option(metavar=metavar, help=text)


@dataclass(frozen=True)
class Pipeline:
    """Each field is an argument or an option of the command."""

    logs: options.Logs = None
    example: options.Example = False
    layout: options.LayoutPath = None
    skip_invalid: options.SkipInvalid = False
    method: Annotated[
        str, _option("NAME", "hysteresis, crossing (the paper's prose) or published (its numbers).")
    ] = "hysteresis"
    threshold: Annotated[float, _option("DEG/S", "The speed that an action must exceed.")] = 150.0
    edge_threshold: Annotated[
        float | None, _option("DEG/S", "The speed at which an action starts and ends: 25.")
    ] = None
    rate: Annotated[float, _option("HZ", "The rate of resampling.")] = 100.0
    min_gap: Annotated[
        float, _option("SECONDS", "Merge actions in one direction with a shorter rest between.")
    ] = 0.0
    min_amplitude: Annotated[float, _option("DEGREES", "Drop smaller actions.")] = 0.0
    smooth: Annotated[
        float, _option("SECONDS", "Average the angle over this long, for tracked hands.")
    ] = 0.0
    exclude_iqr: Annotated[
        bool,
        Option("--exclude-iqr", help="Exclude participants by the paper's interquartile rule."),
    ] = False
    min_accuracy: Annotated[
        float | None, _option("SHARE", "Exclude participants below this accuracy, such as 0.75.")
    ] = None
    min_rt: Annotated[float | None, _option("SECONDS", "Exclude faster trials.")] = None
    max_rt: Annotated[float | None, _option("SECONDS", "Exclude slower trials.")] = None
    trim_sd: Annotated[
        float | None, _option("N", "Exclude trials N SDs from their participant's cell mean.")
    ] = None
    trim_mad: Annotated[
        float | None, _option("N", "Exclude trials N MADs from their participant's cell median.")
    ] = None

    def input_files(self) -> list[Path]:
        """Every file that may be read, and so must not be replaced."""
        from vrbehavior.io.reading import input_files

        logs = options.chosen_logs(self.logs, self.example)
        return [*input_files(logs), *filter(None, [self.layout])]

    def _after_exclusions(self, behavior: "Behavior") -> "Behavior":
        from vrbehavior import exclude

        if self.min_accuracy is not None:
            behavior = exclude.by_accuracy(behavior, self.min_accuracy)
        if self.exclude_iqr:
            behavior = exclude.by_interquartile_rule(behavior)
        if (self.min_rt, self.max_rt) != (None, None):
            behavior = exclude.by_rt_limits(behavior, min_s=self.min_rt, max_s=self.max_rt)
        if (self.trim_sd, self.trim_mad) != (None, None):
            behavior = exclude.by_rt_spread(behavior, sd=self.trim_sd, mad=self.trim_mad)
        if behavior._contents.trials.empty:
            raise refuse("no trial is left after the exclusions", "Loosen them")
        return behavior

    def run(self) -> "Behavior":
        """Read, analyse, and then exclude: participants first, and then trials."""
        from vrbehavior.analysis import analyze
        from vrbehavior.io.reading import read

        logs = options.chosen_logs(self.logs, self.example)
        behavior = analyze(
            read(logs, layout=self.layout, skip_invalid=self.skip_invalid),
            method=self.method,
            threshold_deg_s=self.threshold,
            edge_threshold_deg_s=self.edge_threshold,
            rate_hz=self.rate,
            min_gap_s=self.min_gap,
            min_amplitude_deg=self.min_amplitude,
            smooth_s=self.smooth,
        )
        return self._after_exclusions(behavior)


def with_pipeline(command: Callable[..., None]) -> Callable[..., None]:
    """Show typer the Pipeline's fields in place of a command's first parameter."""
    shared = inspect.signature(Pipeline).parameters
    own = list(inspect.signature(command).parameters.values())[1:]

    @functools.wraps(command)
    def run(**values: Any) -> None:
        command(Pipeline(**{name: values.pop(name) for name in shared}), **values)

    run.__signature__ = inspect.Signature([*own, *shared.values()])  # type: ignore[attr-defined]
    run.__annotations__ = {p.name: p.annotation for p in [*own, *shared.values()]}
    return run
