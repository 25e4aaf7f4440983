"""Marks that parametrize a test over the learners."""

import pytest

from tests.helpers.models import LEARNER_PARAMS

each_algorithm = pytest.mark.parametrize("algorithm", ["id3", "c45", "cart"])
each_learner = pytest.mark.parametrize(("algorithm", "criterion", "class_count"), LEARNER_PARAMS)
