"""Fixtures for the tests of the model package."""

import pytest

from dtviewer.model.kernels import jit
from dtviewer.model.training import impurity_splitter


@pytest.fixture
def grow_calls(monkeypatch):
    """Return a list to which the training row count is appended each time a tree is grown."""
    calls = []
    grow_pending_nodes = impurity_splitter.grow_pending_nodes

    def record_call(grower, thread_count):
        calls.append(grower.training_row_count)
        return grow_pending_nodes(grower, thread_count)

    monkeypatch.setattr(impurity_splitter, "grow_pending_nodes", record_call)
    return calls


@pytest.fixture
def compiled_kernels(monkeypatch):
    """Use the compiled kernels even for tables that would be interpreted."""
    monkeypatch.setattr(jit, "forced_mode", "compile")
