"""Reducing a fitted model to the part that predicts."""

from dataclasses import fields, replace

from dtviewer.model.ensembles.ensemble import Ensemble
from dtviewer.model.ensembles.forest import Forest
from dtviewer.model.ensembles.voting import VotingEnsemble, VotingMember
from dtviewer.model.fitted_model import FittedModel


def detach_training_data(model: FittedModel) -> FittedModel:
    """Return a model that predicts as `model` does, and holds nothing whose size depends on the training row count."""
    ensemble: Ensemble | None = model.ensemble
    if isinstance(ensemble, Forest):
        ensemble = VotingEnsemble(
            ensemble_type=ensemble.ensemble_type,
            members=tuple(map(_detach_oob_samples, ensemble.members)),
            uses_soft_voting=ensemble.uses_soft_voting,
        )
    return replace(model, ensemble=ensemble, training_context=None, base_model=None)


def _detach_oob_samples(member: VotingMember) -> VotingMember:
    return VotingMember(**{field.name: getattr(member, field.name) for field in fields(VotingMember)})
