"""A save that fails leaves the existing file intact."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from dtviewer.errors import Error
from dtviewer.progress import CancelledError, Progress
from dtviewer.storage.project import open_project, save_project
from tests.helpers.models import NULL_PROGRESS
from tests.helpers.project_documents import create_full_document

REPOSITORY_ROOT = Path(__file__).parents[2]
SAVE_LARGE_PROJECT_SCRIPT = """
import sys
from pathlib import Path
import numpy as np, pandas as pd
from dtviewer.data.source_table import SourceTable
from dtviewer.errors import Error
from dtviewer.document.document import Document
from dtviewer.progress import Progress
from dtviewer.storage.project import save_project

def pause_halfway(activity, fraction):
    if fraction >= 0.5 and sys.argv[2] == "pause":
        print("halfway", flush=True)
        sys.stdin.read()

if sys.argv[2] == "full disk":
    import resource
    resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))
frame = pd.DataFrame(np.random.default_rng(0).random((20_000, 4)), columns=list("abcd"))
try:
    save_project(Document.from_table(SourceTable("large", frame)), Path(sys.argv[1]), Progress(pause_halfway))
except Error as error:
    print(error)
"""


def start_save_process(path, mode):
    command = [sys.executable, "-c", SAVE_LARGE_PROJECT_SCRIPT, str(path), mode]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, cwd=REPOSITORY_ROOT)


@pytest.mark.slow
def test_killed_save_keeps_existing_file(project_path):
    original_bytes = project_path.read_bytes()
    with start_save_process(project_path, "pause") as process:
        assert process.stdout.readline() == "halfway\n"
        assert sum(path.stat().st_size for path in project_path.parent.iterdir()) > 200_000
        process.kill()
    assert project_path.read_bytes() == original_bytes


@pytest.mark.slow
@pytest.mark.skipif(os.name != "posix", reason="requires RLIMIT_FSIZE")
def test_full_disk_keeps_existing_file(project_path):
    original_bytes = project_path.read_bytes()
    with start_save_process(project_path, "full disk") as process:
        assert process.stdout.read().startswith("Could not write flats.dtree.")
    assert project_path.read_bytes() == original_bytes
    assert list(project_path.parent.iterdir()) == [project_path]


def test_cancelled_save_keeps_existing_file(project_path):
    original_bytes = project_path.read_bytes()
    progress = Progress(lambda _, fraction: fraction > 0.5 and progress.cancel())
    with pytest.raises(CancelledError):
        save_project(create_full_document().with_settings(seed=9), project_path, progress)
    assert project_path.read_bytes() == original_bytes
    assert list(project_path.parent.iterdir()) == [project_path]


def test_missing_output_directory_is_reported(tmp_path):
    with pytest.raises(Error, match="directory does not exist"):
        save_project(create_full_document(), tmp_path / "nowhere" / "p.dtree", NULL_PROGRESS)


def test_directory_as_destination_is_rejected(tmp_path):
    with pytest.raises(Error, match="It is a directory"):
        save_project(create_full_document(), tmp_path, NULL_PROGRESS)


@pytest.mark.slow
@pytest.mark.skipif(os.name != "posix", reason="requires symlinks and file modes")
def test_save_preserves_symlink_and_file_mode(project_path):
    link = project_path.with_name("link.dtree")
    link.symlink_to(project_path)
    project_path.chmod(0o640)
    save_project(create_full_document().with_settings(seed=9), link, NULL_PROGRESS)
    assert link.is_symlink()
    assert project_path.stat().st_mode & 0o777 == 0o640
    assert open_project(project_path, NULL_PROGRESS).config["seed"] == 9


@pytest.mark.skipif(os.name != "posix", reason="requires named pipes")
def test_named_pipe_as_destination_is_rejected(tmp_path):
    pipe = tmp_path / "pipe.dtree"
    os.mkfifo(pipe)
    with pytest.raises(Error, match="not a regular file"):
        save_project(create_full_document(), pipe, NULL_PROGRESS)
