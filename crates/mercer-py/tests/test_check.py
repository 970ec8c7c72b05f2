"""The checker's verdicts."""

import numpy as np
import pytest

import mercer

DERIVATION = """
scalar a, b

claim square:
    (a + b)^2
  = a^2 + 2*a*b + b^2

claim slip:
    (a + b)^2
  = (a + b) * (a + b)
  = a^2 + b^2
"""


def test_a_derivation_has_a_verdict_for_each_claim(tmp_path):
    path = tmp_path / "squares.drv"
    path.write_text(DERIVATION)
    found = mercer.check(path)
    assert [(claim.name, bool(claim)) for claim in found] == [("square", True), ("slip", False)]
    assert (found.verdict, bool(found), found["slip"].step) == ("refuted", False, 2)
    a, b = (float(found["slip"].witness[name]) for name in "ab")
    assert (a + b) ** 2 != a**2 + b**2
    assert "slip: refuted at step 2" in str(found)
    assert "squares.drv" in str(found)
    assert mercer.check(DERIVATION)[0] == found[0]


def test_a_derivation_that_cannot_be_read_is_an_error():
    with pytest.raises(ValueError, match=r"\^"):
        mercer.check("claim c: a = a")
    with pytest.raises(ValueError, match="no claim"):
        mercer.check("scalar a")


def test_a_kernel_is_proved_or_refuted_by_a_witness_that_holds():
    proved = mercer.check_kernel("rbf * poly(degree=3) + 0.1*linear")
    assert proved
    assert proved.rules
    formula = "exp(-dist(x, z)^3)"
    refuted = mercer.check_kernel(formula)
    assert (refuted.verdict, bool(refuted)) == ("refuted", False)
    weights = np.array(refuted.weights)
    assert weights @ mercer.pairwise_kernels(refuted.points, metric=formula) @ weights < 0


def test_a_fit_refuses_a_formula_that_is_no_kernel_on_its_data():
    rows, labels = np.array([[0.0], [1.0], [2.0], [3.0]]), [0, 0, 1, 1]
    with pytest.raises(ValueError, match="is not a kernel"):
        mercer.SVC(kernel="exp(-dist(x, z)^3)").fit(rows, labels)
    on_a_half_line = mercer.SVC(kernel="min(x[1], z[1])")
    assert list(on_a_half_line.fit(rows, labels).predict(rows)) == labels
    with pytest.raises(ValueError, match="is not a kernel"):
        on_a_half_line.fit(rows - 1, labels)
