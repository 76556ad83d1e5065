from . import datasets as datasets
from . import exclude as exclude
from . import modeling as modeling
from . import plot as plot
from . import stats as stats
from . import synthetic as synthetic
from .comparison import Comparison as Comparison
from .comparison import compare as compare
from .comparison import compare_items as compare_items
from .data.behavior import Behavior as Behavior
from .data.behavior import load as load
from .data.study import Study as Study
from .detection.actions import detect_actions as detect_actions
from .detection.analysis import analyze as analyze
from .detection.one_trial import resample as resample
from .detection.one_trial import velocity as velocity
from .detection.phases import split_phases as split_phases
from .errors import DataWarning as DataWarning
from .errors import InputError as InputError
from .io.reading import read as read
from .report import write_report as write_report
from .reproduction import reproduce as reproduce
from .sharing import share as share
from .stimuli.design.folder import design as design

__version__: str
