"""The observers of Hamrick & Griffiths 2013, on their polygons.

``modeling.simulate("quadrature", trials)`` and ``"hill-climbing"`` run them on 3D trials.
"""

from vrbehavior.modeling.quadrature.constants import Constants
from vrbehavior.modeling.quadrature.experiment import against_people, run, scores
from vrbehavior.modeling.quadrature.shapes import polygons, similarity

__all__ = ["Constants", "against_people", "polygons", "run", "scores", "similarity"]
