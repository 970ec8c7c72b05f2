//! The support vector machines in a model file.

use mercer_models::svm::{OneClassTraining, Penalty, Sigmoid, SvcTraining, SvrTraining};
use mercer_models::{Basis, Label, OneClassModel, SvcModel, SvrModel};

use super::{Node, Stored};
use crate::Result;

impl<L: Label + Stored, B: Basis + Stored> Stored for SvcModel<L, B> {
    fn store(&self) -> Node {
        let SvcTraining { penalty, intercept, class_weights, tolerance } = self.training();
        let sigmoids: Option<Vec<f64>> =
            self.sigmoids().map(|all| all.iter().flat_map(|it| [it.slope, it.shift]).collect());
        match penalty {
            Penalty::C(c) => Node::record().with("c", c),
            Penalty::Nu(nu) => Node::record().with("nu", nu),
        }
        .with_node("labels", Node::list(self.labels()))
        .with("expansion", self.expansion())
        .with("sigmoids", &sigmoids)
        .with("intercept", intercept)
        .with("class_weights", class_weights)
        .with("tolerance", tolerance)
        .with("report", self.report())
    }

    fn restore(node: &Node) -> Result<Self> {
        let training = SvcTraining {
            penalty: match node.get("nu")? {
                Some(nu) => Penalty::Nu(nu),
                None => Penalty::C(node.get("c")?),
            },
            intercept: node.get("intercept")?,
            class_weights: node.get("class_weights")?,
            tolerance: node.get("tolerance")?,
        };
        let sigmoids = node.get::<Option<Vec<f64>>>("sigmoids")?.map(|numbers| {
            numbers.as_chunks().0.iter().map(|&[slope, shift]| Sigmoid { slope, shift }).collect()
        });
        let (labels, expansion) = (node.field("labels").items()?, node.get("expansion")?);
        Ok(Self::from_parts(labels, expansion, sigmoids, training, node.get("report")?)?)
    }
}

impl<B: Basis + Stored> Stored for SvrModel<B> {
    fn store(&self) -> Node {
        let SvrTraining { c, epsilon, nu, intercept, tolerance } = self.training();
        Node::record()
            .with("expansion", self.expansion())
            .with("c", c)
            .with("epsilon", epsilon)
            .with("nu", nu)
            .with("intercept", intercept)
            .with("tolerance", tolerance)
            .with("report", self.report())
    }

    fn restore(node: &Node) -> Result<Self> {
        let training = SvrTraining {
            c: node.get("c")?,
            epsilon: node.get("epsilon")?,
            nu: node.get("nu")?,
            intercept: node.get("intercept")?,
            tolerance: node.get("tolerance")?,
        };
        Ok(Self::from_parts(node.get("expansion")?, training, node.get("report")?)?)
    }
}

impl<B: Basis + Stored> Stored for OneClassModel<B> {
    fn store(&self) -> Node {
        let OneClassTraining { nu, tolerance } = self.training();
        Node::record()
            .with("expansion", self.expansion())
            .with("nu", nu)
            .with("tolerance", tolerance)
            .with("report", self.report())
    }

    fn restore(node: &Node) -> Result<Self> {
        let training = OneClassTraining { nu: node.get("nu")?, tolerance: node.get("tolerance")? };
        Ok(Self::from_parts(node.get("expansion")?, training, node.get("report")?)?)
    }
}
