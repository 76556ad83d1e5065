"""What a Study and a Behavior share: trials, their traces, and where both came from."""

import copy
import html
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, ClassVar, Self, TypeVar, overload

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from vrbehavior._utils import quaternions
from vrbehavior._utils.arrays import Flags, Integers
from vrbehavior._utils.files import PathLike
from vrbehavior.data import schema, selection, storage, unknown
from vrbehavior.data.receipt import Entry, Receipt
from vrbehavior.data.traces import PAPER_GAIN_DEG_S, Traces, quaternion_faults
from vrbehavior.errors import counted, quoted, refuse

# A rule of vb.exclude keeps a trial's columns in Contents.exclusions under this prefix, so that
# quality can be judged on every trial. They are saved, and Record.exclusions leaves them out.
EXCLUDED_PREFIX = "trial_"


def stacked_exclusions(tables: Sequence[pd.DataFrame] = ()) -> pd.DataFrame:
    """Return one exclusions table with the rows of all ``tables``, which may be none."""
    return schema.conform(schema.concat(tables or [pd.DataFrame()]), "exclusions")


@dataclass(frozen=True)
class Contents:
    """Checked tables, shared between records and never changed. Traces follow the trials' rows."""

    trials: pd.DataFrame
    traces: Traces
    actions: pd.DataFrame | None = None
    exclusions: pd.DataFrame = field(default_factory=stacked_exclusions)
    settings: Mapping[str, Any] = field(default_factory=dict)
    sources: Mapping[str, str] = field(default_factory=dict)
    warnings: tuple[str, ...] = ()
    is_bare_table: bool = False  # whether the trials are a user's DataFrame, with nothing else
    receipt: Receipt = field(default_factory=Receipt)
    derived: dict[type, Any] = field(default_factory=dict, init=False, repr=False)  # a cache

    @property
    def key(self) -> list[str]:
        """The columns that identify a trial. An agent's tables have two more."""
        keyed = self.trials if self.is_bare_table else self.actions
        of_agent = keyed is not None and set(schema.AGENT_KEY) <= set(keyed)
        return schema.KEY + schema.AGENT_KEY if of_agent else schema.KEY

    @property
    def is_simulated(self) -> bool:
        """Whether any trial is marked in a ``simulated`` column, which survives every export."""
        return "simulated" in self.trials and bool(self.trials["simulated"].eq(True).any())

    @property
    def has_actions_without_samples(self) -> bool:
        """Whether the actions were given, as an agent's are, and so cannot be found again."""
        return self.actions is not None and len(self.actions) > 0 and not self.traces.lengths.any()

    def keyed(self, trial: ArrayLike, columns: Mapping[str, Any]) -> pd.DataFrame:
        """Return a table of ``columns``, led by the keys of the trials at positions ``trial``."""
        keys = self.trials[self.key].take(np.asarray(trial)).reset_index(drop=True)
        return keys.assign(**columns)

    def take(self, rows: Integers) -> Self:
        """Return the trials at these positions, with their traces and actions."""
        trials, actions = self.trials.take(rows).reset_index(drop=True), self.actions
        if actions is not None:
            stays = schema.positions_in(trials, actions, self.key) >= 0
            actions = actions[stays].reset_index(drop=True)
        return replace(self, trials=trials, traces=self.traces.take(rows), actions=actions)


def check_unique(trials: pd.DataFrame, key: list[str]) -> None:
    """Refuse a trials table in which a key repeats."""
    repeats = trials.duplicated(key).to_numpy()
    if repeats.any():
        what = f"{schema.describe_key(trials[repeats].iloc[0])} occurs twice"
        remedy = "Give each trial its own combination of participant, setup, session and trial"
        raise refuse(what, remedy, file=schema.place_of("trials"), row=int(repeats.argmax()) + 2)


def trial_positions(trials: pd.DataFrame, rows: pd.DataFrame, key: list[str], table: str) -> Any:
    """Return the position of each row's trial, which must be in ``trials`` and have a trace."""
    position = schema.positions_in(trials, rows, key)
    may_have = trials["has_trace"] | (unknown.has(trials, *unknown.REASONS) & (table == "samples"))
    orphans = ~np.append(may_have, False)[position]
    if orphans.any():
        what = (
            "the trials table has no trial with recorded movement for this row's "
            f"{schema.describe_key(rows[orphans].iloc[0])}"
        )
        remedy = (
            "Add that trial to the trials table with True in the column has_trace, or remove its "
            "rows from this table"
        )
        raise refuse(what, remedy, file=schema.place_of(table), row=int(orphans.argmax()) + 2)
    return position


def traces_of(trials: pd.DataFrame, samples: pd.DataFrame | None, key: list[str]) -> Traces:
    """Check a samples table, and sort it by the rows of ``trials``."""
    if samples is None or samples.empty:
        return Traces.empty(len(trials))
    in_3d = bool(set(quaternions.PARTS) & set(samples.columns))
    if "stick_s" in samples and "angle_deg" in samples:
        nominal_deg = samples["stick_s"] * PAPER_GAIN_DEG_S
        samples = samples.assign(angle_deg=samples["angle_deg"].fillna(nominal_deg))
    given = samples.assign(angle_deg=0.0) if in_3d else samples  # it follows from the orientation
    checked = schema.conform(given, "samples", ("always", "orientation") if in_3d else ("always",))
    position = trial_positions(trials, checked, key, "samples")
    order = np.argsort(position, kind="stable")
    time_s, angle_deg = (checked[name].to_numpy()[order] for name in ("time_s", "angle_deg"))
    traces = Traces(time_s, angle_deg, np.bincount(position, minlength=len(trials)))
    if "held" in checked:
        held = schema.conform(checked[["held"]], "samples", ("held",))["held"]
        traces = replace(traces, held=held.to_numpy(float, na_value=np.nan)[order])
    faults = [fault[1:] for fault in traces.faults()]
    if in_3d:
        poses = np.array([checked[name].to_numpy()[order] for name in quaternions.PARTS])
        faults += quaternion_faults(poses)
    for wrong, what, remedy in faults:
        if wrong.any():
            raise refuse(what, remedy, file="the samples table", row=int(order[wrong.argmax()]) + 2)
    if not in_3d:
        return traces
    norm = quaternions.length(poses)  # those of length 1 stay as they are, to the last bit
    return replace(traces, orientation=poses / np.where(abs(norm - 1) < 1e-12, 1, norm)).oriented()


class Record:
    """The immutable base of ``Study`` and ``Behavior``. Each table is handed out as a copy."""

    _contents: Contents
    _TRIAL_COLUMNS: ClassVar[tuple[str, ...]]
    _FIXED: ClassVar[list[str]]

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError(
            f"A {type(self).__name__} cannot change. Make a new one with .assign() or .filter()."
        )

    def __len__(self) -> int:
        return len(self._contents.trials)

    def __contains__(self, column: object) -> bool:
        return column in self._contents.trials.columns

    __iter__ = None  # a DataFrame yields its columns and a list its rows, so a loop would mislead

    @overload
    def __getitem__(self, key: str) -> "pd.Series[Any]": ...
    @overload
    def __getitem__(self, key: list[str]) -> pd.DataFrame: ...
    @overload
    def __getitem__(self, key: "pd.Series[bool] | Flags") -> Self: ...
    def __getitem__(self, key: Any) -> Any:
        if isinstance(key, str):
            return self._column(key)
        if isinstance(key, list) and all(isinstance(name, str) for name in key):
            return pd.DataFrame({name: self._column(name) for name in key})
        if np.ndim(key) == 1:
            return self.filter(key)
        raise TypeError(
            f'Give the name of a column, as in data["rt_s"], and not {quoted(key)}. To choose '
            "trials, use .filter(), or take rows of .trials."
        )

    def _column(self, name: str) -> "pd.Series[Any]":
        if name not in self:
            known = ", ".join(self._contents.trials.columns)
            raise KeyError(f"The trials have no column {quoted(name)}. Choose from {known}.")
        return self._contents.trials[name].copy()

    @property
    def trials(self) -> pd.DataFrame:
        """A DataFrame with a row for each trial.

        Its key is ``participant``, ``setup``, ``session`` and ``trial``. Among its other columns
        are ``disparity_deg``, ``is_match``, ``response_match``, ``correct``, ``rt_s`` and
        ``has_trace``, and any that your logs added.
        """
        return self._contents.trials.copy()

    @property
    def samples(self) -> pd.DataFrame:
        """A DataFrame with a row for each logged sample.

        After the trial's key come ``time_s`` from stimulus onset, and ``angle_deg``. If they were
        logged, the orientation follows as ``qx``, ``qy``, ``qz`` and ``qw``, and grabs as ``held``.
        """
        traces = self._contents.traces
        columns: dict[str, Any] = {"time_s": traces.time_s, "angle_deg": traces.angle_deg}
        if (lacking := unknown.lacks_sizes(self._contents.trials)).any():
            is_nominal = traces.per_sample(lacking)
            columns["angle_deg"] = np.where(is_nominal, np.nan, traces.angle_deg)
            columns["stick_s"] = np.where(is_nominal, traces.angle_deg / PAPER_GAIN_DEG_S, np.nan)
        if traces.orientation is not None:
            columns |= dict(zip(quaternions.PARTS, traces.orientation, strict=True))
        if traces.held is not None:
            columns["held"] = pd.arrays.BooleanArray(traces.held == 1, np.isnan(traces.held))
        trial = traces.per_sample(np.arange(len(traces.lengths)))
        return self._contents.keyed(trial, {name: c.copy() for name, c in columns.items()})

    @property
    def exclusions(self) -> pd.DataFrame:
        """A DataFrame that names each trial that was left out, and gives the ``reason``."""
        table = self._contents.exclusions
        return table.loc[:, ~table.columns.str.startswith(EXCLUDED_PREFIX)].copy()

    @property
    def settings(self) -> dict[str, Any]:
        """A dictionary of the options with which these data were read, analysed and excluded."""
        return copy.deepcopy(dict(self._contents.settings))

    @property
    def sources(self) -> dict[str, str]:
        """A dictionary with the SHA-256 hash of each input file, under the file's path."""
        return dict(self._contents.sources)

    @property
    def warnings(self) -> tuple[str, ...]:
        """The text of each warning that reading and analysing these data gave."""
        return self._contents.warnings

    @property
    def receipt(self) -> pd.DataFrame:
        """A DataFrame of what was read as what, file by file, and of what was passed over.

        Its columns are ``subject``, ``text``, ``file`` and ``rows``. Printing the data sums it up.
        """
        entries = list(self._contents.receipt.entries)
        return pd.DataFrame(entries, columns=list(Entry._fields), dtype=schema.TEXT)

    def assign(self, **columns: Any) -> Self:
        """Add columns to the trials, or replace some, as ``DataFrame.assign`` does.

        Parameters
        ----------
        **columns : value, array or function
            For each column's name: one value, a value for each trial, or a function that takes the
            trials table and returns them. The key, and columns on which the analysis depends,
            cannot be replaced.

        Returns
        -------
        Study or Behavior
            A new object with those columns. This one stays as it is.

        Examples
        --------
        >>> import vrbehavior as vb
        >>> study = vb.read(vb.datasets.example_log())  # simulated
        >>> study = study.assign(is_large=lambda trials: trials["disparity_deg"] > 90)
        >>> float(study["is_large"].mean())
        0.5
        """
        for name in columns.keys() & {*self._FIXED, *self._contents.key}:
            raise refuse(
                f"the column {quoted(name)} cannot be assigned, since other results depend on it",
                "Choose another name for your column, or change the values in the logs",
            )
        trials = schema.conform(self.trials.assign(**columns), "trials", self._TRIAL_COLUMNS)
        return record_of(type(self), replace(self._contents, trials=trials))

    def filter(
        self,
        keep: ArrayLike | Callable[[pd.DataFrame], ArrayLike] | None = None,
        /,
        *,
        reason: str | None = None,
        **selectors: Any,
    ) -> Self:
        """Keep some trials, and list the others under ``exclusions``.

        Parameters
        ----------
        keep : array of bool or function, default None
            True or False for each trial, or a function that takes the trials table and returns
            that. A missing value counts as False.
        reason : str, default None
            The reason that ``exclusions`` gives. By default it describes the filter.
        **selectors : value or list of values
            For each column's name, the values to keep. A trial must meet every condition.

        Returns
        -------
        Study or Behavior
            A new object with the kept trials, and their samples and actions.

        Examples
        --------
        >>> import vrbehavior as vb
        >>> study = vb.read(vb.datasets.example_log())  # simulated
        >>> len(study.filter(is_match=True, disparity_deg=[60, 120]))
        60
        >>> quick = study.filter(lambda trials: trials["rt_s"] < 5, reason="too slow")
        >>> quick.exclusions["reason"].unique().tolist()
        ['too slow']
        """
        kept = selection.select(self._contents.trials, selectors)
        rules = [f"{name}={value!r}" for name, value in selectors.items()]
        if keep is not None:
            kept &= selection.as_mask(
                self._contents.trials, keep(self.trials) if callable(keep) else keep
            )
            rules.insert(0, "a condition")
        reason = reason or f"filtered by {', '.join(rules)}"
        dropped = self._contents.keyed(np.flatnonzero(~kept), {"reason": reason})
        exclusions = stacked_exclusions([self._contents.exclusions, dropped])
        contents = replace(self._contents.take(np.flatnonzero(kept)), exclusions=exclusions)
        return record_of(type(self), contents)

    def save(self, folder: PathLike) -> None:
        """Save the tables as CSV files in a folder, which ``vb.load`` opens again.

        A JSON file beside them holds the column types, the settings, the receipt and the warnings.

        Parameters
        ----------
        folder : str or Path
            A new or empty folder, or one that holds an earlier save and nothing else.

        Examples
        --------
        >>> import vrbehavior as vb
        >>> study = vb.read(vb.datasets.example_log())  # simulated
        >>> study.save("my_study")
        >>> len(vb.load("my_study")) == len(study)
        True
        """
        contents = self._contents
        tables = {
            "trials": contents.trials,
            "samples": self.samples,
            "exclusions": contents.exclusions,
        }
        if contents.actions is not None:
            tables["actions"] = contents.actions
        facts = {"settings": self.settings, "sources": self.sources, "warnings": self.warnings}
        storage.save_folder(Path(folder), tables, facts | {"receipt": contents.receipt.entries})

    def _headline(self) -> str:
        contents = self._contents
        facts = ["simulated"] if contents.is_simulated else []
        facts.append(counted(len(self), "trial"))
        facts.append(counted(contents.trials["participant"].nunique(), "participant"))
        if contents.actions is not None:
            facts.append(counted(len(contents.actions), "action"))
        return f"{type(self).__name__}({', '.join(facts)}, {len(contents.exclusions):,} excluded)"

    def __repr__(self) -> str:
        receipt = self._contents.receipt
        return f"{self._headline()}\n{receipt.table().as_text()}" if receipt else self._headline()

    def _repr_html_(self) -> str:
        receipt = self._contents.receipt.table().as_html() if self._contents.receipt else ""
        shown = self._contents.trials[schema.names("trials", self._TRIAL_COLUMNS)].head()
        head = shown.to_html(index=False, na_rep="", classes="tex2jax_ignore mathjax_ignore")
        return f"<p>{html.escape(self._headline())}</p>{receipt}{head}"


def contents_of(data: Record) -> Contents:
    """Return the tables behind a Study or a Behavior, without copying them."""
    if not isinstance(data, Record):
        what = f"this function needs a Behavior or a Study, not a {type(data).__name__}"
        raise refuse(what, "Pass the result of vb.analyze itself, and not one of its tables")
    return data._contents


AnyRecord = TypeVar("AnyRecord", bound=Record)


def record_of(kind: type[AnyRecord], contents: Contents) -> AnyRecord:
    """Wrap tables that are already checked as a Study or a Behavior."""
    record = object.__new__(kind)
    object.__setattr__(record, "_contents", contents)
    return record
