//! Support vector machines. Each minimises ½‖w‖² + C Σ weight × loss, and each is a short
//! translation into the one problem of [`mercer_solvers::svm`].

mod calibrate;
mod classifier;
mod one_class;
mod options;
mod pairs;
mod regressor;
mod start;
mod svc;
mod verify;

pub use calibrate::Sigmoid;
pub use classifier::{SvcModel, SvcTraining};
pub use one_class::{OneClassModel, OneClassSvm, OneClassTraining};
pub use pairs::Penalty;
pub use regressor::{Svr, SvrModel, SvrTraining};
pub use svc::Svc;
