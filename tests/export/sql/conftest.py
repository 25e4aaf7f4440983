"""Fixtures for the SQL export tests."""

from tests.helpers.databases import database

__all__ = ["database"]
