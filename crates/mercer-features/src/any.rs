//! One type for every map of this crate.

use mercer_core::{Result, Samples, Scalar};

use crate::{
    AllSubsetsMap, AnovaMap, Concat, FeatureMap, LengthScaledMap, LinearMap, MonomialMap,
    NormalizedMap, PolynomialMap, RandomFourier, RbfSeriesMap, ScaledMap, Tensor, TensorSketch,
    ToyMap,
};

macro_rules! any_map {
    ($($variant:ident($map:ty)),*; $($composite:ident($parts:ty)),*) => {
        /// Any map of this crate, chosen at run time: what a model file holds. Make one with
        /// `into`; the parts of a composite must be `AnyMap`s themselves.
        #[derive(Clone, Debug, PartialEq)]
        #[expect(missing_docs, reason = "each is the map that it holds")]
        pub enum AnyMap {
            $($variant($map),)*
            $($composite(Box<$parts>),)*
        }

        $(impl From<$map> for AnyMap {
            fn from(map: $map) -> Self {
                Self::$variant(map)
            }
        })*

        $(impl From<$parts> for AnyMap {
            fn from(map: $parts) -> Self {
                Self::$composite(Box::new(map))
            }
        })*

        any_map!(@delegate $($variant)* $($composite)*);
    };
    (@delegate $($variant:ident)*) => {
        impl FeatureMap for AnyMap {
            fn dimension(&self, inputs: usize) -> Result<usize> {
                match self { $(Self::$variant(map) => map.dimension(inputs),)* }
            }

            fn formula<S: Scalar>(&self, x: &[S]) -> Vec<S> {
                match self { $(Self::$variant(map) => map.formula(x),)* }
            }

            fn names_from(&self, inputs: &[impl AsRef<str>]) -> Result<Vec<String>> {
                match self { $(Self::$variant(map) => map.names_from(inputs),)* }
            }

            fn fill(&self, x: &Samples<'_>, columns: &mut [&mut [f64]]) -> Result<()> {
                match self { $(Self::$variant(map) => map.fill(x, columns),)* }
            }
        }
    };
}

any_map!(
    Linear(LinearMap),
    Toy(ToyMap),
    Polynomial(PolynomialMap),
    Monomial(MonomialMap),
    AllSubsets(AllSubsetsMap),
    Anova(AnovaMap),
    RbfSeries(RbfSeriesMap),
    Fourier(RandomFourier),
    Sketch(TensorSketch);
    Concat(Concat<AnyMap, AnyMap>),
    Tensor(Tensor<AnyMap, AnyMap>),
    Scaled(ScaledMap<AnyMap>),
    Normalized(NormalizedMap<AnyMap>),
    LengthScaled(LengthScaledMap<AnyMap>)
);
