"""Train a network on labelled faces, and add a network as a feature."""

from fx.extractors.models.added import remove_model
from fx.extractors.models.manifest import Terms
from fx.extractors.training.options import Options
from fx.pipeline.networks.adding import add_model
from fx.pipeline.networks.labels import Classes, Number, Votes
from fx.pipeline.networks.training import Trained, train_model

__all__ = ["Classes", "Number", "Options", "Terms", "Trained", "Votes", "add_model", "remove_model", "train_model"]
