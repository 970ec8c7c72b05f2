//! Ridge, logistic regression, Gaussian processes, PCA and their feature maps in a model file.

use mercer_features::{FeatureMap, RandomFourier};
use mercer_models::{
    Basis, GpModel, GpPrior, Label, LinearFunction, Moments, NystroemMap, PcaModel,
    RidgeAccumulator, RidgeModel, TopScoreModel,
};

use super::{Node, Stored};
use crate::Result;

impl<B: Basis + Stored> Stored for RidgeModel<B> {
    fn store(&self) -> Node {
        Node::record().with("expansion", self.expansion()).with("report", self.report())
    }

    fn restore(node: &Node) -> Result<Self> {
        Ok(Self::from_parts(node.get("expansion")?, node.get("report")?))
    }
}

impl<S, L: Label + Stored, B: Basis + Stored> Stored for TopScoreModel<S, L, B> {
    fn store(&self) -> Node {
        let labels = Node::record().with_node("labels", Node::list(self.labels()));
        labels.with("expansion", self.expansion()).with("report", self.report())
    }

    fn restore(node: &Node) -> Result<Self> {
        let labels = node.field("labels").items()?;
        Ok(Self::from_parts(labels, node.get("expansion")?, node.get("report")?)?)
    }
}

impl<B: Basis + Stored> Stored for GpModel<B> {
    fn store(&self) -> Node {
        let GpPrior { amplitude, noise, weights } = self.prior();
        Node::record()
            .with("expansion", self.expansion())
            .with("amplitude", amplitude)
            .with("noise", noise)
            .with("weights", weights)
            .with("report", self.report())
    }

    fn restore(node: &Node) -> Result<Self> {
        let prior = GpPrior {
            amplitude: node.get("amplitude")?,
            noise: node.get("noise")?,
            weights: node.get("weights")?,
        };
        Ok(Self::from_parts(node.get("expansion")?, prior, node.get("report")?)?)
    }
}

impl<B: Basis + Stored> Stored for PcaModel<B> {
    fn store(&self) -> Node {
        let values = Node::record().with("eigenvalues", self.eigenvalues());
        values.with("expansion", self.expansion()).with("report", self.report())
    }

    fn restore(node: &Node) -> Result<Self> {
        Ok(Self::from_parts(node.get("expansion")?, node.get("eigenvalues")?, node.get("report")?)?)
    }
}

impl<B: Basis + Stored> Stored for NystroemMap<B> {
    fn store(&self) -> Node {
        Node::record()
            .with("basis", self.basis())
            .with("support", self.support())
            .with("normalization", self.normalization())
            .with("error", &self.approximation_error())
            .with("hidden", &self.hidden())
    }

    fn restore(node: &Node) -> Result<Self> {
        let (basis, support) = (node.get("basis")?, node.get("support")?);
        let (error, hidden) = (node.get("error")?, node.get("hidden")?);
        Ok(Self::from_parts(basis, support, node.get("normalization")?, error, hidden)?)
    }
}

impl Stored for RandomFourier {
    fn store(&self) -> Node {
        let (frequencies, phases, dimension) = self.parts();
        let waves = Node::record().with("frequencies", frequencies).with("phases", phases);
        waves.with("dimension", &dimension)
    }

    fn restore(node: &Node) -> Result<Self> {
        Ok(Self::from_parts(node.get("frequencies")?, node.get("phases")?, node.get("dimension")?)?)
    }
}

impl<M: FeatureMap + Stored> Stored for LinearFunction<M> {
    fn store(&self) -> Node {
        let map = Node::record().with("map", self.map()).with("inputs", &self.inputs());
        map.with("weights", self.weights()).with("intercepts", self.intercepts())
    }

    fn restore(node: &Node) -> Result<Self> {
        let (map, inputs) = (node.get("map")?, node.get("inputs")?);
        Ok(Self::new(map, inputs, node.get("weights")?, node.get("intercepts")?)?)
    }
}

impl<M: FeatureMap + Stored> Stored for RidgeAccumulator<M> {
    fn store(&self) -> Node {
        let map = Node::record().with("map", self.map()).with("inputs", &self.inputs());
        map.with("moments", self.moments())
    }

    fn restore(node: &Node) -> Result<Self> {
        Ok(Self::from_parts(node.get("map")?, node.get("inputs")?, node.get("moments")?)?)
    }
}

impl Stored for Moments {
    fn store(&self) -> Node {
        let shape = Node::record().with("features", &self.features());
        shape.with("outputs", &self.outputs()).with("values", &self.to_values())
    }

    fn restore(node: &Node) -> Result<Self> {
        let values: Vec<f64> = node.get("values")?;
        Ok(Self::from_values(node.get("features")?, node.get("outputs")?, &values)?)
    }
}
