"""Which jobs replace one another."""

import pytest
from PySide6.QtCore import QObject

from dtviewer.gui.common.jobs import JobKind, JobRunner
from tests.helpers.gui_driver import wait_until


@pytest.mark.parametrize(("second_key", "expected_results"), [("a.png", [2]), ("b.png", [1, 2])])
def test_job_replaces_only_job_with_same_key(qapp, second_key, expected_results):
    parent = QObject()
    jobs = JobRunner(parent)
    results = []
    jobs.start_job(JobKind.WRITE_EXPORT, "", lambda _: 1, results.append, key="a.png")
    jobs.start_job(JobKind.WRITE_EXPORT, "", lambda _: 2, results.append, key=second_key)
    wait_until(lambda: not jobs.has_running_job(JobKind.WRITE_EXPORT))
    jobs.close()
    assert results == expected_results
