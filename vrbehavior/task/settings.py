"""What ``task.toml`` may hold. The defaults are the values in the file that ``design`` writes."""

import re
import tomllib
from functools import cache
from importlib import resources
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, ConfigDict, Field

from vrbehavior._utils.toml_settings import Settings, read_toml
from vrbehavior.errors import quoted, refuse
from vrbehavior.stimuli.design.folder import TASK_FILE

FORMAT_VERSION = 2  # a plan of version 1 has no task.toml

_CONTROL_WORDS = ("same", "different", "go_on", "turn", "grab")
_KEY_CODE = (
    r"Key[A-Z]|Digit\d|Numpad(\d|Enter|Add|Subtract)|Arrow(Left|Right|Up|Down)|Space|Enter|Comma"
    r"|Period|Slash|Semicolon|Quote|Backslash|Minus|Equal|(Bracket|Shift|Control)(Left|Right)"
)


def _like(pattern: str, remedy: str) -> AfterValidator:
    def check(text: str) -> str:
        if not re.fullmatch(pattern, text):
            raise ValueError(remedy)
        return text

    return AfterValidator(check)


def _filled_with(*words: str) -> AfterValidator:
    def check(text: str) -> str:
        for word in sorted(set(re.findall(r"\{(\w+)\}", text)) - {*words, *_CONTROL_WORDS}):
            known = ", ".join(f"{{{known}}}" for known in (*words, *_CONTROL_WORDS))
            raise ValueError(f"Replace {{{word}}}, since this text can only fill in {known}")
        return text

    return AfterValidator(check)


Color = Annotated[
    str, _like(r"#[0-9a-fA-F]{6}", 'Give red, green and blue in hexadecimal, as in "#808080"')
]
Key = Annotated[
    str, _like(_KEY_CODE, 'Name the key as in "KeyF", "Digit1", "ArrowLeft", "Space" or "Enter"')
]
Language = Annotated[
    str, _like(r"[A-Za-z]{2,3}(-\w{2,8})*", 'Give the code of a language, such as "de" or "pt-BR"')
]
Words = Annotated[str, Field(max_length=2000), _filled_with()]


class _Section(Settings):
    model_config = ConfigDict(strict=True)  # so that true is no distance, and "no" no truth value


class Scene(_Section):
    """Where the shapes stand, and how they look."""

    distance_m: float = Field(ge=0.3, le=10)
    separation_m: float = Field(gt=0, le=10)
    cube_m: float = Field(ge=0.005, le=1)
    height_m: float = Field(ge=-2, le=2)
    background_color: Color
    shape_color: Color
    edge_color: Color
    ring_color: Color
    text_color: Color


class Timing(_Section):
    """The course of a trial."""

    gap_s: float = Field(ge=0, le=30)
    deadline_s: float = Field(ge=0, le=300)


class Feedback(_Section):
    """When the participant is told whether an answer was right."""

    when: Literal["practice", "always", "never"]
    duration_s: float = Field(ge=0, le=30)


class Breaks(_Section):
    """Breaks, beyond those between blocks."""

    every_trials: int = Field(ge=0)
    minimum_s: float = Field(ge=0, le=3600)


class Action(_Section):
    """The setup in which a thumbstick turns the shape."""

    gain_deg_s: float = Field(ge=10, le=1440)
    dead_zone: float = Field(ge=0, le=0.9)
    stick_hand: Literal["left", "right", "either"]
    hide_while_turning: bool


class Grab(_Section):
    """The setup in which the shape follows the hand."""

    hide_while_turning: bool


class Keys(_Section):
    """The keys on a screen, as the browser's ``KeyboardEvent.code`` names them."""

    go_on: Key
    same: Key
    different: Key
    turn_left: Key
    turn_right: Key
    turn_up: Key
    turn_down: Key
    counterbalance: bool


class Text(_Section):
    """Everything that a participant reads."""

    language: Language
    title: Words
    enter_headset: Words
    use_screen: Words
    welcome: Words
    no_action: Words
    action: Words
    grab: Words
    grab_on_screen: Words
    answers: Words
    practice: Words
    practice_over: Words
    block: Annotated[str, Field(max_length=2000), _filled_with("block", "blocks")]
    go_on: Words
    correct: Words
    wrong: Words
    too_slow: Words
    rest: Annotated[str, Field(max_length=2000), _filled_with("done", "total")]
    paused: Words
    slow_device: Words
    let_go: Words
    no_controllers: Words
    saving: Words
    not_saved: Words
    download: Words
    other_page: Words
    done: Words


class Controls(_Section):
    """What the texts call each control."""

    left_trigger: Words
    right_trigger: Words
    either_trigger: Words
    left_stick: Words
    right_stick: Words
    either_stick: Words
    grip: Words
    mouse: Words
    space: Words
    arrows: Words


class Task(_Section):
    """The whole of ``task.toml``."""

    version: int
    scene: Scene
    timing: Timing
    feedback: Feedback
    breaks: Breaks
    action: Action
    grab: Grab
    keys: Keys
    text: Text
    controls: Controls


@cache
def _defaults() -> dict[str, Any]:
    written = resources.files("vrbehavior.stimuli.design") / TASK_FILE
    return tomllib.loads(written.read_text("utf-8"))


def read_settings(path: Path) -> Task:
    """Return a plan's settings, with the default for each that its file does not give."""
    values = dict(_defaults())
    for name, given in (read_toml(path) if path.exists() else {}).items():
        is_a_section = isinstance(values.get(name), dict)
        if is_a_section and not isinstance(given, dict):
            remedy = f"Write [{name}] on a line of its own, with its settings below"
            raise refuse(f"{name} is a section, and not a single setting", remedy, file=path)
        values[name] = values[name] | given if is_a_section else given
    if values["version"] != FORMAT_VERSION:
        what = f"this file says that its plan has version {quoted(values['version'])}"
        remedy = (
            f"If a later vrbehavior wrote it, update vrbehavior. If not, write version = "
            f"{FORMAT_VERSION}"
        )
        raise refuse(what, remedy, file=path)
    task = Task.from_values(values, path)
    keys = [key for _, key in task.keys if isinstance(key, str)]
    for key in sorted(key for key in keys if keys.count(key) > 1):
        what = f"the key {quoted(key)} has two jobs"
        raise refuse(what, "Give each setting under [keys] its own key", file=path)
    return task
