"""What the tests of the sandbox and of Lean need from the machine."""

from tests.support.needs import lacking, program
from worker.tools.sandbox.runner import missing


def sandbox():
    if reason := missing():
        lacking(reason)


def lean():
    sandbox()
    program("lean")
