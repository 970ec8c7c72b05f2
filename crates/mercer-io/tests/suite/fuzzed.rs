//! Files on which the fuzzer once found a fault, cut down to the cause.

use mercer_core::Context;
use mercer_io::kinds::{Predicted, Wanted};
use mercer_io::{Data, Origin, libsvm};

#[test]
fn pair_scores_whose_sum_overflows_still_elect_their_class() {
    let text = "svm_type c_svc\nkernel_type linear\nnr_class 3\ntotal_sv 1\n\
        rho 0 1e308 1e308\nlabel 1 2 3\nnr_sv 1 0 0\nSV\n1 1 1:1\n";
    let (model, _) = libsvm::import(("model", text), None).unwrap();
    let wanted = Wanted { scores: true, ..Wanted::default() };
    let outputs =
        model.predict(&Data::parse("0 1:1").unwrap(), wanted, &Context::default()).unwrap();
    assert_eq!(outputs.predicted, Predicted::Classes(vec![2]));
    assert_eq!(outputs.scores.unwrap()[2], 2.0 + 1.0 / 3.0);
}

#[test]
fn a_damaged_row_number_does_not_overflow() {
    let origin = Origin::new(&[1, 3], 5, 0);
    assert_eq!([0, 1, usize::MAX].map(|row| origin.position(row)), [1, 3, usize::MAX]);
}
