"""What each of the networks is trained on."""

from vrbehavior.modeling.neural.general.stages.decision_stage import DecisionStage
from vrbehavior.modeling.neural.general.stages.vision_stage import VisionStage
from vrbehavior.modeling.neural.training.stage import Stages

BY_ARCHITECTURE: dict[str, Stages] = {"general": {"vision": VisionStage, "decision": DecisionStage}}
