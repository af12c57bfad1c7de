"""What each source adds to a baseline model (Pérez Principi et al., sections 4.3 to 4.5)."""

from fx.analysis.ablation.study import Ablation, ablation

__all__ = ["Ablation", "ablation"]
