"""The detection methods, with their defaults and the checks of their options."""

from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any, Self

from vrbehavior.data.devices import EDGE_SHARE, METHODS, THRESHOLD_SHARE, Device
from vrbehavior.data.resampling import Resampling
from vrbehavior.data.selection import check_choice
from vrbehavior.data.traces import MAX_TRIAL_S, PAPER_GAIN_DEG_S
from vrbehavior.errors import check_range, refuse

AUTO = "auto"
_STICK = {
    "threshold_deg_s": THRESHOLD_SHARE,  # these two times the gain
    "edge_threshold_deg_s": EDGE_SHARE,
    "min_amplitude_deg": 0.0,
    "low_pass_hz": 0.0,
}
# Hands turn more slowly than a stick does, and tremble at 8 to 12 Hz.
_HAND = {
    "threshold_deg_s": 40.0,
    "edge_threshold_deg_s": 15.0,
    "min_amplitude_deg": 10.0,
    "low_pass_hz": 5.0,
}
DEFAULTS = {"hysteresis": _STICK, "crossing": _STICK, "published": _STICK, "hand": _HAND}
MAX_THRESHOLD_DEG_S = 100_000.0


@dataclass(frozen=True)
class Detector:
    """A detection method with its options, which are checked on construction."""

    method: str
    threshold_deg_s: float
    edge_threshold_deg_s: float
    rate_hz: float
    min_gap_s: float
    min_amplitude_deg: float
    smooth_s: float
    low_pass_hz: float

    @classmethod
    def of(cls, method: str, gain_deg_s: float = PAPER_GAIN_DEG_S, **options: Any) -> Self:
        """Return a detector in which each option that is None has the method's default."""
        check_choice("detection method", method, DEFAULTS)
        defaults = dict(DEFAULTS[method])
        if method != "hand":
            for name in ("threshold_deg_s", "edge_threshold_deg_s"):
                defaults[name] = round(defaults[name] * gain_deg_s, 3)
        filled = options | {k: v for k, v in defaults.items() if options[k] is None}
        if method == "crossing" and options["edge_threshold_deg_s"] is None:
            filled["edge_threshold_deg_s"] = filled["threshold_deg_s"]
        return cls(method, **filled)

    @classmethod
    def default_for(cls, device: Device, **options: Any) -> Self:
        """Return the default detector of a device, which suits a stick's gain and its noise."""
        if options["low_pass_hz"] is None and device.low_pass_hz:
            options["low_pass_hz"] = min(device.low_pass_hz, options["rate_hz"] / 4)
        if options["edge_threshold_deg_s"] is None and options["threshold_deg_s"] is None:
            options["edge_threshold_deg_s"] = device.edge_deg_s
        return cls.of(METHODS[device.name], device.gain_deg_s, **options)

    @cached_property
    def resampling(self) -> Resampling:
        """The rate and the filters."""
        return Resampling(self.rate_hz, self.smooth_s, self.low_pass_hz)

    @property
    def is_default_for_hands(self) -> bool:
        """Whether this is the hand method, with its own thresholds."""
        thresholds = ("threshold_deg_s", "edge_threshold_deg_s")
        return self.method == "hand" and all(getattr(self, n) == _HAND[n] for n in thresholds)

    @property
    def settings(self) -> dict[str, Any]:
        """The arguments of ``analyze`` that give this detector."""
        settings = {k: v if k == "method" else float(v) for k, v in asdict(self).items()}
        if self.low_pass_hz == DEFAULTS[self.method]["low_pass_hz"] == 0:
            del settings["low_pass_hz"]
        return settings

    def __post_init__(self) -> None:
        threshold, edge = self.threshold_deg_s, self.edge_threshold_deg_s
        option = "the speed threshold (--threshold, or threshold_deg_s)"
        check_range(option, threshold, 0.001, MAX_THRESHOLD_DEG_S, "°/s")
        option = "the edge threshold (--edge-threshold, or edge_threshold_deg_s)"
        check_range(option, edge, 0.001, MAX_THRESHOLD_DEG_S, "°/s")
        option = "the minimum gap between actions (--min-gap, or min_gap_s)"
        check_range(option, self.min_gap_s, 0, MAX_TRIAL_S, "s")
        option = "the minimum amplitude (--min-amplitude, or min_amplitude_deg)"
        check_range(option, self.min_amplitude_deg, 0, 3600, "degrees")
        filtered = self.resampling.reach > 0
        if edge > threshold:
            raise refuse(
                f"the edge threshold ({edge:g}°/s), at which an action starts and ends, is above "
                f"the threshold ({threshold:g}°/s) that its peak speed must exceed",
                "Lower the edge threshold (--edge-threshold), or raise the threshold (--threshold)",
            )
        if self.method == "crossing" and edge != threshold:
            what = "the crossing method has one threshold, so it cannot take an edge threshold"
            raise refuse(what, "Leave out the edge threshold, or use the hysteresis method")
        if self.method == "published" and (filtered or self.min_gap_s or self.min_amplitude_deg):
            raise refuse(
                "the published method repeats the paper's analysis exactly, so it takes no "
                "smoothing, low-pass filter, minimum gap or minimum amplitude",
                "Leave those options out, or use the hysteresis method",
            )
