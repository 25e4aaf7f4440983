"""When the document guard runs a deferred action."""

from dtviewer.gui.common.jobs import JobKind
from tests.helpers.gui_driver import wait_until


def test_deferred_actions_run_in_order_after_job_finishes(app):
    app.open_sample("weather")
    events = []
    app.window.jobs.start_job(JobKind.EDIT_COLUMNS, "", lambda _: "job", events.append)
    app.document_guard.guard_read(lambda: events.append("read"))
    app.document_guard.guard_export(lambda: events.append("export"))
    assert events == []
    wait_until(lambda: app.document_guard.is_idle, timeout=10)
    assert events == ["job", "read", "export"]


def test_deferred_action_runs_after_job_is_cancelled(app):
    app.open_sample("weather")
    events = []
    app.window.jobs.start_job(JobKind.COMPARE_TREES, "", lambda _: "job", events.append)
    app.document_guard.guard_export(lambda: events.append("export"))
    app.window.jobs.cancel_jobs(JobKind.COMPARE_TREES)
    wait_until(lambda: app.document_guard.is_idle, timeout=10)
    assert events == ["export"]
