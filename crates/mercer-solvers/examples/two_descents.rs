//! Gradient descent on w, and on α with w = Xᵀα: the same function at every step.
#![expect(clippy::print_stdout, reason = "an example prints its result")]

use mercer_solvers::descent::Descent;
use mercer_solvers::{Context, DMatrix, Result};

fn main() -> Result<()> {
    let x = DMatrix::from_row_slice(3, 2, &[1.0, 0.0, 1.0, 1.0, 1.0, 2.0]);
    let (gram, y, context) = (&x * x.transpose(), [1.0, 3.0, 5.0], Context::default());
    let on_w = Descent::default().primal(&x, &y, &context)?;
    let same_step = Descent { step: Some(on_w.step()), ..Descent::default() };
    let on_alpha = same_step.kernel(&gram, &y, &context)?;
    for (step, (primal, kernel)) in on_w.zip(on_alpha).enumerate().step_by(10).take(7) {
        let (w, from_alpha) = (primal?.coefficients, x.tr_mul(&kernel?.coefficients));
        println!("step {step:2}: w = {:.4?}, Xᵀα = {:.4?}", w.as_slice(), from_alpha.as_slice());
    }
    Ok(())
}
