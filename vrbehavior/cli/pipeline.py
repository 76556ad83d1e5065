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
    from vrbehavior.data.behavior import Behavior
    from vrbehavior.study_file import StudyFile


def _option(metavar: str, text: str) -> Any:
    return Option(metavar=metavar, help=text)


@dataclass(frozen=True)
class Pipeline:
    """Each field is an argument or an option of the command."""

    logs: options.Logs = None
    example: options.Example = False
    layout: options.LayoutPath = None
    participants: options.Participants = None
    name_pattern: options.NamePattern = None
    skip_invalid: options.SkipInvalid = False
    method: Annotated[
        str,
        _option(
            "NAME",
            "hysteresis for a stick, hand for tracked hands, crossing (the paper's prose) or "
            "published (its numbers).",
        ),
    ] = "hysteresis"
    threshold: Annotated[
        float | None, _option("DEG/S", "The speed that an action must exceed: 150, or 40 for hand.")
    ] = None
    edge_threshold: Annotated[
        float | None, _option("DEG/S", "The speed at which it starts and ends: 25, or 15 for hand.")
    ] = None
    rate: Annotated[float, _option("HZ", "The rate of resampling.")] = 100.0
    min_gap: Annotated[
        float, _option("SECONDS", "Merge actions in one direction with a shorter rest between.")
    ] = 0.0
    min_amplitude: Annotated[
        float | None, _option("DEGREES", "Drop smaller actions: 0, or 10 for hand.")
    ] = None
    smooth: Annotated[float, _option("SECONDS", "Average the rotation over this long.")] = 0.0
    low_pass: Annotated[
        float | None, _option("HZ", "Filter out faster changes: 0 for none, or 5 for hand.")
    ] = None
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

    @property
    def study_file(self) -> Path | None:
        """The study file that stands in place of the logs, if one does."""
        files = [path for path in self.logs or [] if path.suffix.lower() == ".toml"]
        if files and self != Pipeline(logs=files[:1]):
            what = "a study file states the logs and every option for reading and analysing them"
            raise refuse(
                what, "Put the others in it. For a layout file, use --layout", file=files[0]
            )
        return files[0] if files else None

    def study(self) -> "StudyFile":
        """Return the study file's contents, or the options in that form."""
        from vrbehavior.study_file import Data, Detector, Exclusions, StudyFile

        if self.study_file:
            return StudyFile.beside(self.study_file)
        # Built unchecked, since the functions that take these values give the better messages.
        return StudyFile.model_construct(
            version=1,
            data=Data.model_construct(
                logs=tuple(map(str, options.chosen_logs(self.logs, self.example))),
                layout=str(self.layout) if self.layout else None,
                participants=str(self.participants) if self.participants else None,
                name_pattern=self.name_pattern,
                skip_invalid=self.skip_invalid,
            ),
            exclusions=Exclusions.model_construct(
                min_accuracy=self.min_accuracy,
                interquartile_rule=self.exclude_iqr,
                min_rt_s=self.min_rt,
                max_rt_s=self.max_rt,
                trim_sd=self.trim_sd,
                trim_mad=self.trim_mad,
            ),
            detector=Detector.model_construct(
                method=self.method,
                threshold_deg_s=self.threshold,
                edge_threshold_deg_s=self.edge_threshold,
                rate_hz=self.rate,
                min_gap_s=self.min_gap,
                min_amplitude_deg=self.min_amplitude,
                smooth_s=self.smooth,
                low_pass_hz=self.low_pass,
            ),
        )

    def input_files(self) -> list[Path]:
        """List every file that may be read, and so must not be replaced."""
        return [*self.study().input_files(), *filter(None, [self.study_file])]

    def run(self) -> "Behavior":
        """Read, analyse and exclude."""
        return self.study().run()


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
