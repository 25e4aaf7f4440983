"""Opening corrupt, oversized and unsupported project files."""

import json
from functools import partial, reduce
from operator import getitem
from zipfile import ZipFile

import numpy as np
import pytest

import dtviewer
from dtviewer.data import limits
from dtviewer.errors import Error
from dtviewer.storage.project import FORMAT_VERSION, open_project
from tests.helpers.models import NULL_PROGRESS
from tests.helpers.project_documents import assert_same_document, create_full_document


def copy_with_modified_manifest(path, modify):
    with ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    manifest = json.loads(members["project.json"])
    modify(manifest)
    copy = path.with_name("changed.dtree")
    with ZipFile(copy, "w") as archive:
        for name, content in (members | {"project.json": json.dumps(manifest)}).items():
            archive.writestr(name, content)
    return copy


def iterate_json_paths(value, path=()):
    yield path
    if isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value[:2]):
            yield from iterate_json_paths(item, (*path, key))


def set_json_value(value, path, manifest):
    reduce(getitem, path[:-1], manifest)[path[-1]] = value


def test_newer_format_version_is_rejected(project_path):
    with pytest.raises(Error, match="newer version"):
        open_project(
            copy_with_modified_manifest(
                project_path, lambda manifest: manifest.update(version=FORMAT_VERSION + 1, table=None)
            ),
            NULL_PROGRESS,
        )


def test_oversized_archive_is_rejected(project_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_BYTES", 1000)
    with pytest.raises(Error, match="Unpacked"):
        open_project(project_path, NULL_PROGRESS)


@pytest.mark.parametrize("end_offset", [0, 3, 500, -30])
def test_truncated_file_is_reported_as_damaged(project_path, end_offset):
    project_path.write_bytes(project_path.read_bytes()[:end_offset])
    with pytest.raises(Error, match=r"flats\.dtree is damaged"):
        open_project(project_path, NULL_PROGRESS)


@pytest.mark.slow
def test_bit_flip_is_rejected_or_has_no_effect(project_path):
    content = project_path.read_bytes()
    rng = np.random.default_rng(0)
    document = create_full_document()
    messages = []
    for offset in rng.integers(len(content), size=200):
        project_path.write_bytes(
            content[:offset] + bytes([content[offset] ^ 1 << rng.integers(8)]) + content[offset + 1 :]
        )
        try:
            assert_same_document(open_project(project_path, NULL_PROGRESS), document)
        except Error as error:
            messages.append(str(error))
    assert len(messages) > 80
    assert all("flats.dtree" in message or "limit" in message for message in messages)


@pytest.mark.parametrize(
    "path", [(), ("table",), ("choices", "tree", "recipe"), ("choices", "tree", "recipe", "hand", 0)]
)
def test_unknown_key_is_rejected(project_path, path):
    with pytest.raises(Error, match="damaged"):
        open_project(
            copy_with_modified_manifest(project_path, partial(set_json_value, 1, (*path, "unknown"))), NULL_PROGRESS
        )


@pytest.mark.slow
def test_invalid_manifest_value_loads_or_raises_error(project_path):
    with ZipFile(project_path) as archive:
        paths = list(iterate_json_paths(json.loads(archive.read("project.json"))))[1:]
    invalid_values = [None, -1, 10**400, 1.5, "x", [], {}, [None], True]
    rejected_count = 0
    for index, path in enumerate(paths * 2):
        modify = partial(set_json_value, invalid_values[(index + index // len(paths)) % len(invalid_values)], path)
        try:
            assert dtviewer.load(copy_with_modified_manifest(project_path, modify)).to_dict()["weight"] > 0
        except Error:
            rejected_count += 1
    assert rejected_count > len(paths)
