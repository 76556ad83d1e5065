"""What each of the three networks is trained on."""

from vrbehavior.modeling.neural.compact.stages import paper_stages
from vrbehavior.modeling.neural.compact.stages.decision_stage import DecisionStage
from vrbehavior.modeling.neural.compact.stages.renderer_stage import RendererStage
from vrbehavior.modeling.neural.compact.stages.symbolic_stage import SymbolicStage
from vrbehavior.modeling.neural.training.stage import Stages

BY_ARCHITECTURE: dict[str, Stages] = {
    "compact": {"renderer": RendererStage, "symbolic": SymbolicStage, "decision": DecisionStage},
    "paper": {
        "renderer": paper_stages.RendererStage,
        "symbolic": paper_stages.SymbolicStage,
        "decision": paper_stages.DecisionStage,
    },
}
