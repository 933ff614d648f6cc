"""Runs Popper, unmodified, with rulecov as its tester. docs/popper.md says how."""

from rulecov.popper.recount import Score
from rulecov.popper.run import testing_with
from rulecov.popper.tester import Tester, UnsupportedTaskError

__all__ = ["Score", "Tester", "UnsupportedTaskError", "testing_with"]
