"""Simulated participants, whose true actions and slopes are known. None of this is real data."""

from vrbehavior.synthetic.grabbing import grabbing_log
from vrbehavior.synthetic.logs import SimulatedLog, quest_log
from vrbehavior.synthetic.studies import response_times, training_study

__all__ = ["SimulatedLog", "grabbing_log", "quest_log", "response_times", "training_study"]
