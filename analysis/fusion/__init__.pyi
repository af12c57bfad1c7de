from .applying import predict_fusion as predict_fusion
from .learner import fusion_learner as fusion_learner
