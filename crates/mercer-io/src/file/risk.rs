//! The representer models in a model file.

use mercer_models::{Basis, Label, RepresenterClassifier, RepresenterModel};

use super::{Node, Stored};
use crate::Result;

impl<B: Basis + Stored> Stored for RepresenterModel<B> {
    fn store(&self) -> Node {
        Node::record().with("expansion", self.expansion()).with("report", self.report())
    }

    fn restore(node: &Node) -> Result<Self> {
        Ok(Self::from_parts(node.get("expansion")?, node.get("report")?)?)
    }
}

impl<L: Label + Stored, B: Basis + Stored> Stored for RepresenterClassifier<L, B> {
    fn store(&self) -> Node {
        Node::record()
            .with_node("labels", Node::list(self.labels()))
            .with("expansion", self.expansion())
            .with("report", self.report())
    }

    fn restore(node: &Node) -> Result<Self> {
        let labels = node.field("labels").items()?;
        Ok(Self::from_parts(labels, node.get("expansion")?, node.get("report")?)?)
    }
}
