"""From logs to a Behavior: the options that several commands share."""

import functools
import inspect
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from vrbehavior.cli import options
from vrbehavior.cli.options import option
from vrbehavior.errors import refuse

if TYPE_CHECKING:
    from vrbehavior.data.behavior import Behavior
    from vrbehavior.study_file import StudyFile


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
        option(
            "NAME",
            "How actions are detected. auto takes hysteresis for a stick and hand for tracked "
            "hands, as the traces show. crossing is as Khazoum et al. 2025 describe it, and "
            "published gives their exact numbers.",
        ),
    ] = "auto"
    threshold: Annotated[
        float | None,
        option(
            "DEG/S",
            "The speed that an action must exceed. Default: 42% of a stick's full speed, which "
            "is 150 of 360 (hand method: 40).",
        ),
    ] = None
    edge_threshold: Annotated[
        float | None,
        option(
            "DEG/S",
            "The speed where actions start and end. Default: 7% of a stick's full speed, which "
            "is 25 of 360 (hand method: 15).",
        ),
    ] = None
    rate: Annotated[float, option("HZ", "Resample the movement at this rate.")] = 100.0
    min_gap: Annotated[
        float,
        option("SECONDS", "Merge actions in one direction if the pause is shorter than this."),
    ] = 0.0
    min_amplitude: Annotated[
        float | None, option("DEGREES", "Ignore smaller actions. Default: 0 (hand method: 10).")
    ] = None
    smooth: Annotated[
        float, option("SECONDS", "Smooth the rotation with a moving average of this length.")
    ] = 0.0
    low_pass: Annotated[
        float | None,
        option("HZ", "The cut-off of a low-pass filter. Default: 0 for none (hand method: 5)."),
    ] = None
    exclude_iqr: Annotated[
        bool,
        Option(
            "--exclude-iqr",
            help="Exclude participants whose mean response time at 0° is more than 1.5 "
            "interquartile ranges outside the quartiles, as Khazoum et al. 2025 did.",
        ),
    ] = False
    min_accuracy: Annotated[
        float | None, option("0..1", "Exclude participants below this accuracy, such as 0.75.")
    ] = None
    min_rt: Annotated[float | None, option("SECONDS", "Exclude trials faster than this.")] = None
    max_rt: Annotated[float | None, option("SECONDS", "Exclude trials slower than this.")] = None
    trim_sd: Annotated[
        float | None,
        option(
            "N",
            "Exclude trials whose response time is more than N standard deviations from the "
            "participant's mean in that condition.",
        ),
    ] = None
    trim_mad: Annotated[
        float | None,
        option("N", "As --trim-sd, but with the median and the median absolute deviation."),
    ] = None

    @property
    def study_file(self) -> Path | None:
        """The study file that stands in place of the logs, if one does."""
        files = [path for path in self.logs or [] if path.suffix.lower() == ".toml"]
        if files and self != Pipeline(logs=files[:1]):
            what = "a study file sets the logs and how they are analysed, so it must be given alone"
            remedy = (
                "Move the other logs and options into the study file. If this file is instead a "
                "layout file, which names your columns, give it after --layout"
            )
            raise refuse(what, remedy, file=files[0])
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
