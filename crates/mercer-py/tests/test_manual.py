"""The examples in the manual and in the docstrings run."""

import doctest
import re
from pathlib import Path

import pytest

import mercer

MANUAL = Path(__file__).parents[3] / "docs" / "python.md"


def test_the_examples_of_the_manual_run_in_order(capsys):
    exec("\n".join(re.findall(r"```python\n(.*?)```", MANUAL.read_text("utf-8"), re.DOTALL)), {})
    assert "refuted {'a':" in capsys.readouterr().out


@pytest.mark.parametrize("module", [mercer, mercer._check])
def test_the_examples_in_docstrings_hold(module):
    failed, attempted = doctest.testmod(module)
    assert attempted
    assert not failed
