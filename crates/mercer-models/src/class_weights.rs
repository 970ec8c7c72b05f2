//! Weighing some classes more than others.

use mercer_core::{Result, require};

use crate::Label;
use crate::input::{self, Classes};

/// What each class's row weights are multiplied by.
#[derive(Clone, Debug, PartialEq)]
pub enum ClassWeights {
    /// Whatever gives every class the same total weight, keeping the sum over all rows.
    Balanced,
    /// A positive number for each class, in the rising order of their labels.
    Given(Vec<f64>),
}

impl ClassWeights {
    /// The row `weights`, each multiplied by the weight of its row's class.
    pub fn apply<L: Label>(&self, labels: &[L], weights: &[f64]) -> Result<Vec<f64>> {
        let mut weights = input::weights(Some(weights), labels.len())?.into_owned();
        let members = Classes::new(labels, &weights)?.members(&weights);
        weigh_classes(Some(self), &members, &mut weights).map(|_| weights)
    }
}

/// Multiplies `weights` by the weight of each row's class, and gives those.
pub(crate) fn weigh_classes(
    asked: Option<&ClassWeights>,
    members: &[Vec<usize>],
    weights: &mut [f64],
) -> Result<Vec<f64>> {
    let total = |rows: &Vec<usize>| rows.iter().map(|&row| weights[row]).sum::<f64>();
    let class_weights = match asked {
        None => vec![1.0; members.len()],
        Some(ClassWeights::Balanced) => {
            let even = members.iter().map(total).sum::<f64>() / members.len() as f64;
            members.iter().map(|rows| even / total(rows)).collect()
        }
        Some(ClassWeights::Given(given)) => {
            let rule = format!("{} numbers, one for each class", members.len());
            require::that("class weights", given.clone(), given.len() == members.len(), &rule)?
        }
    };
    for (rows, class_weight) in members.iter().zip(&class_weights) {
        rows.iter().for_each(|&row| weights[row] *= class_weight);
    }
    Ok(class_weights)
}
