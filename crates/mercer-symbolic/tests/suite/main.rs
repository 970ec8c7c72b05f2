//! Enclosures, closed forms and printing. The prover meets random claims in `mercer-check`'s tests.
#![cfg(test)]

use mercer_core::Scalar;
use mercer_symbolic::rational::{self, ratio, to_f64};
use mercer_symbolic::{Budget, Exact, Rational, Ring, Symbol, Value};

fn value(exact: &Exact) -> Option<Value> {
    exact.value(&Budget::default())
}

fn functions<S: Scalar>(x: &S) -> [S; 8] {
    let cube_root = |x: S| x.abs().powf(S::one() / S::constant(3.0));
    let each: [fn(S) -> S; 8] = [
        S::exp,
        S::sin,
        S::cos,
        S::tanh,
        |x| x.abs().ln(),
        |x| x.abs().sqrt(),
        |x| x.powi(-3),
        cube_root,
    ];
    each.map(|function| function(x.clone()))
}

#[test]
fn enclosures_hold_known_digits() {
    let one = || Exact::from(1);
    for (exact, digits) in [
        (Exact::pi(), "3.14159265358979323846264338327950288419716939937510"),
        (one().exp(), "2.71828182845904523536028747135266249775724709369995"),
        (Exact::from(2).ln(), "0.69314718055994530941723212145817656807550013436025"),
        (Exact::from(2).sqrt(), "1.41421356237309504880168872420969807856967187537694"),
        (one().sin(), "0.84147098480789650665250232163029899962256306079837"),
    ] {
        let [low, high] = value(&exact).unwrap().bounds(Value::BITS).unwrap();
        let cut = rational::parse(digits).unwrap();
        assert!(cut <= low && high <= cut + rational::parse("1e-50").unwrap(), "{exact}");
    }
}

#[test]
fn enclosures_agree_with_floats_at_every_scale() {
    for x in [-700.0, -33.5, -1.0, -0.125, 2f64.powi(-20), 0.75, 3.0, 255.0] {
        let exact = Exact::from(Rational::from_float(x).unwrap());
        for (exact, float) in functions(&exact).iter().zip(functions(&x)) {
            let found = value(exact).unwrap().to_f64();
            assert!(
                (found - float).abs() <= 1e-14 * float.abs(),
                "{exact} is {found}, not {float}"
            );
        }
    }
}

#[test]
fn a_coarse_enclosure_holds_a_fine_one() {
    for x in (-40..40).filter(|&n| n != 0).map(|n| Exact::from(ratio(n * n * n, 97))) {
        let program = mercer_symbolic::Program::new(&functions(&x));
        let [coarse, fine] = [24, 128].map(|bits| program.enclose(&[], bits, &Budget::default()));
        for (coarse, fine) in coarse.into_iter().zip(fine) {
            let [[a, b], [c, d]] = [coarse, fine].map(|value| value.unwrap().bounds(200).unwrap());
            assert!(a <= d && c <= b, "at {x}");
        }
    }
}

#[test]
fn what_may_have_no_value_gets_none() {
    let root = Exact::from(2).sqrt();
    let zero = root.clone() * root - 2.into();
    for exact in
        [Exact::from(1) / zero.clone(), zero.clone().ln(), zero.sqrt(), Exact::from(-1).sqrt()]
    {
        assert!(value(&(Exact::from(0) * exact)).is_none());
    }
}

#[test]
fn closed_forms_match_their_partial_sums() {
    let index = Symbol::Real("n".into());
    let n = || Exact::from(index.clone());
    let power = |top: i64, exponent: Exact| Exact::from(ratio(top, 5)).powf(exponent);
    let (one, two) = (|| Exact::from(1), || Exact::from(2));
    let terms = [
        power(2, n()),
        n().powi(3) * power(-1, two() * n() + one()),
        power(-2, n()) / (n() + two()),
        n().powi(2) * power(7, n() - one()) / (n() + one()).factorial(),
        power(-7, n()) / (two() * n()).factorial(),
        power(6, n()) / (two() * n() + 3.into()).factorial(),
    ];
    for (term, start) in terms.iter().flat_map(|term| [0, 1, 4].map(|start| (term, start))) {
        let partial: Exact = (start..60).map(|n| term.at(&index, &n.into())).sum();
        let gap = value(&(term.series(&index, start) - partial)).unwrap();
        assert!(gap.to_f64().abs() < 1e-20, "{term} from {start}");
    }
    for term in [n().powi(4) - n(), n() * power(9, n() + one())] {
        let closed = term.partial_sum(&index, &(-2).into(), &Exact::real("last"));
        for last in [-3, -2, 6] {
            let written: Exact = (-2..=last).map(|n| term.at(&index, &n.into())).sum();
            let gap = closed.at(&Symbol::Real("last".into()), &last.into()) - written;
            assert_eq!(value(&gap).unwrap().exact().map(to_f64), Some(0.0), "{term} to {last}");
        }
    }
}

#[test]
fn a_normal_form_prints_as_the_language_writes_it() {
    let (a, b) = (Exact::real("a"), Exact::real("b"));
    let tidy = |exact: Exact| Ring::new(&Budget::default()).tidy(&exact).unwrap().to_string();
    assert_eq!(tidy((a.clone() - b.clone()).powi(2)), "a^2 - 2*a*b + b^2");
    assert_eq!(tidy(Exact::from(8).sqrt() * a.clone() / 3.into()), "2*sqrt(2)*a/3");
    assert_eq!(tidy(a.clone().powi(2).sqrt()), "abs(a)");
    assert_eq!(tidy(a.exp() * b.exp()), "exp(a + b)");
}
