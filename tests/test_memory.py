"""The estimate of free memory on each operating system."""

from types import SimpleNamespace

import psutil
import pytest

from dtviewer import memory

GIGABYTE = 10**9


@pytest.fixture
def low_memory(monkeypatch):
    """16 GB, of which 1 is available, 3 are wired and 2 are this process's, with 1 GB of free swap."""
    system_memory = SimpleNamespace(total=16 * GIGABYTE, available=GIGABYTE, wired=3 * GIGABYTE)
    process = SimpleNamespace(memory_info=lambda: SimpleNamespace(rss=2 * GIGABYTE))
    monkeypatch.setattr(psutil, "virtual_memory", lambda: system_memory)
    monkeypatch.setattr(psutil, "swap_memory", lambda: SimpleNamespace(free=GIGABYTE))
    monkeypatch.setattr(psutil, "Process", lambda: process)
    monkeypatch.setattr(psutil, "LINUX", False)


@pytest.mark.parametrize(("gigabytes", "expected"), [(11.5, True), (12.5, False)])
def test_macos_counts_compressible_memory_and_swap(low_memory, monkeypatch, gigabytes, expected):
    monkeypatch.setattr(psutil, "MACOS", True)
    assert memory.can_allocate(gigabytes * GIGABYTE) is expected


def test_other_systems_count_only_available_memory(low_memory, monkeypatch):
    monkeypatch.setattr(psutil, "MACOS", False)
    assert not memory.can_allocate(2 * GIGABYTE)
