//! The nearest-neighbour models in a model file.

use mercer_models::{Basis, KnnClassifier, KnnModel, Label, NeighbourRule, Neighbourhood};

use super::{Node, Stored};
use crate::Result;

impl<B: Basis + Stored> Stored for Neighbourhood<B> {
    fn store(&self) -> Node {
        let NeighbourRule { neighbours, kernel_weighted } = self.rule();
        Node::record()
            .with("basis", self.basis())
            .with("support", self.support())
            .with("weights", self.weights())
            .with_some("diagonal", self.diagonal())
            .with("neighbours", &neighbours)
            .with("kernel_weighted", &kernel_weighted)
    }

    fn restore(node: &Node) -> Result<Self> {
        let rule = NeighbourRule {
            neighbours: node.get("neighbours")?,
            kernel_weighted: node.get("kernel_weighted")?,
        };
        let (basis, support) = (node.get("basis")?, node.get("support")?);
        Ok(Self::from_parts(basis, support, node.get("weights")?, node.get("diagonal")?, rule)?)
    }
}

impl<B: Basis + Stored> Stored for KnnModel<B> {
    fn store(&self) -> Node {
        Node::record().with("targets", self.targets()).with("rows", self.neighbourhood())
    }

    fn restore(node: &Node) -> Result<Self> {
        Ok(Self::from_parts(node.get("targets")?, node.get("rows")?)?)
    }
}

impl<L: Label + Stored, B: Basis + Stored> Stored for KnnClassifier<L, B> {
    fn store(&self) -> Node {
        Node::record()
            .with_node("labels", Node::list(self.labels()))
            .with("classes", self.classes())
            .with("rows", self.neighbourhood())
    }

    fn restore(node: &Node) -> Result<Self> {
        let labels = node.field("labels").items()?;
        Ok(Self::from_parts(labels, node.get("classes")?, node.get("rows")?)?)
    }
}
