"""How labels and a model's errors differ with who is shown (Pérez Principi et al., section 4.6)."""

from fx.analysis.bias.study import Bias, bias

__all__ = ["Bias", "bias"]
