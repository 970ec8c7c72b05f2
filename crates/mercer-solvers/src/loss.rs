//! What it costs to give the score f to a row whose target is y.

use mercer_core::{Result, require};

/// A loss ℓ(y, f) that is convex in f, finite and bounded below.
///
/// [`value`](Self::value) and [`slope`](Self::slope) are enough for a certified fit. The other
/// methods let a quicker method be chosen.
///
/// ```
/// use mercer_solvers::ConvexLoss;
///
/// /// Guessing too low costs the square of the miss, and too high only the miss.
/// struct Cautious;
///
/// impl ConvexLoss for Cautious {
///     fn value(&self, y: f64, f: f64) -> f64 {
///         if f < y { (y - f).powi(2) } else { f - y }
///     }
///
///     fn slope(&self, y: f64, f: f64) -> f64 {
///         if f < y { 2.0 * (f - y) } else { 1.0 }
///     }
/// }
/// assert_eq!(Cautious.curvature(3.0, 1.0).round(), 2.0);
/// ```
pub trait ConvexLoss: Send + Sync {
    /// ℓ(y, f).
    fn value(&self, y: f64, f: f64) -> f64;

    /// ∂ℓ/∂f. At a kink, any slope between those on its two sides.
    fn slope(&self, y: f64, f: f64) -> f64;

    /// Whether the slope is continuous, so that Newton's method applies directly.
    fn is_smooth(&self) -> bool {
        false
    }

    /// ∂²ℓ/∂f². It steers the search, and an error in it cannot spoil the certificate.
    fn curvature(&self, y: f64, f: f64) -> f64 {
        let step = 1e-6 * y.abs().max(f.abs()).max(1e-100);
        (self.slope(y, f + step) - self.slope(y, f - step)) / (2.0 * step)
    }

    /// The loss as a [`Valley`], if it is one.
    fn valley(&self, _y: f64) -> Option<Valley> {
        None
    }

    /// The targets y of the smaller and the larger label, if this is a loss for two classes. The
    /// score half-way between them divides the classes.
    fn class_targets(&self) -> Option<[f64; 2]> {
        None
    }

    /// Fails if a setting of the loss breaks its rule.
    fn validate(&self) -> Result<()> {
        Ok(())
    }
}

/// The built-in losses. Below, r = y − f.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Loss {
    /// r².
    Squared,
    /// max(0, 1 − yf) for y = ±1. With an intercept this is the SVM with C = 1/(2λ).
    Hinge,
    /// max(0, f) for y = 0 and max(0, 1 − f) for y = 1, dividing the classes at f = ½. With an
    /// intercept, 2f − 1 is the SVM with C = 1/λ.
    Hinge01,
    /// max(0, 1 − yf)² for y = ±1.
    SquaredHinge,
    /// ln(1 + exp(−yf)) for y = ±1.
    Logistic,
    /// ½r² up to |r| = δ, and δ(|r| − ½δ) beyond.
    Huber {
        /// δ, above zero.
        delta: f64,
    },
    /// max(0, |r| − ε).
    Epsilon {
        /// ε, not below zero.
        epsilon: f64,
    },
    /// max(τr, (τ − 1)r), whose minimiser is the τ-quantile.
    Quantile {
        /// τ, strictly between 0 and 1.
        tau: f64,
    },
}

/// A loss that is 0 within `half_width` of `centre` and rises in a straight line on either side.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Valley {
    /// The middle of the floor.
    pub centre: f64,
    /// Half the width of the floor.
    pub half_width: f64,
    /// How steeply it rises towards lower scores; not negative.
    pub left: f64,
    /// How steeply it rises towards higher scores; not negative.
    pub right: f64,
}

impl Loss {
    /// Every loss, with its usual setting for targets of unit variance.
    pub const ALL: [Self; 8] = [
        Self::Squared,
        Self::Hinge,
        Self::Hinge01,
        Self::SquaredHinge,
        Self::Logistic,
        Self::Huber { delta: 1.0 },
        Self::Epsilon { epsilon: 0.1 },
        Self::Quantile { tau: 0.5 },
    ];

    /// What the command line and model files call it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Squared => "squared",
            Self::Hinge => "hinge",
            Self::Hinge01 => "hinge01",
            Self::SquaredHinge => "squared-hinge",
            Self::Logistic => "logistic",
            Self::Huber { .. } => "huber",
            Self::Epsilon { .. } => "epsilon",
            Self::Quantile { .. } => "quantile",
        }
    }

    /// The member of [`ALL`](Self::ALL) with this name.
    pub fn named(name: &str) -> Result<Self> {
        let found = Self::ALL.into_iter().find(|loss| loss.name() == name);
        let rule = format!("one of {}", Self::ALL.map(Self::name).join(", "));
        require::that("the loss", name, found.is_some(), &rule)?;
        Ok(found.unwrap_or(Self::Squared))
    }
}

impl ConvexLoss for Loss {
    fn value(&self, y: f64, f: f64) -> f64 {
        let (miss, margin) = (y - f, y * f);
        match *self {
            Self::Squared => miss * miss,
            Self::Hinge => (1.0 - margin).max(0.0),
            Self::Hinge01 if y == 0.0 => f.max(0.0),
            Self::Hinge01 => (1.0 - f).max(0.0),
            Self::SquaredHinge => (1.0 - margin).max(0.0).powi(2),
            // Written so that the exponential cannot overflow.
            Self::Logistic => (-margin).max(0.0) + (-margin.abs()).exp().ln_1p(),
            Self::Huber { delta } if miss.abs() <= delta => 0.5 * miss * miss,
            Self::Huber { delta } => delta * (miss.abs() - 0.5 * delta),
            Self::Epsilon { epsilon } => (miss.abs() - epsilon).max(0.0),
            Self::Quantile { tau } => (tau * miss).max((tau - 1.0) * miss),
        }
    }

    fn slope(&self, y: f64, f: f64) -> f64 {
        match *self {
            Self::Squared => 2.0 * (f - y),
            Self::SquaredHinge => -2.0 * y * (1.0 - y * f).max(0.0),
            Self::Logistic => -y / (1.0 + (y * f).exp()),
            Self::Huber { delta } => (f - y).max(-delta).min(delta),
            _ => self.valley(y).map_or(0.0, |valley| valley.slope(f)),
        }
    }

    fn is_smooth(&self) -> bool {
        matches!(self, Self::Squared | Self::SquaredHinge | Self::Logistic | Self::Huber { .. })
    }

    fn curvature(&self, y: f64, f: f64) -> f64 {
        match *self {
            Self::Squared => 2.0,
            Self::SquaredHinge if y * f <= 1.0 => 2.0,
            Self::Logistic => 0.5 / (1.0 + f.cosh()),
            Self::Huber { delta } if (y - f).abs() <= delta => 1.0,
            _ => 0.0,
        }
    }

    fn valley(&self, y: f64) -> Option<Valley> {
        let (half_width, left, right) = match *self {
            Self::Hinge | Self::Hinge01 if y > 0.0 => (0.0, 1.0, 0.0),
            Self::Hinge | Self::Hinge01 => (0.0, 0.0, 1.0),
            Self::Epsilon { epsilon } => (epsilon, 1.0, 1.0),
            Self::Quantile { tau } => (0.0, tau, 1.0 - tau),
            _ => return None,
        };
        Some(Valley { centre: y, half_width, left, right })
    }

    fn class_targets(&self) -> Option<[f64; 2]> {
        match self {
            Self::Hinge | Self::SquaredHinge | Self::Logistic => Some([-1.0, 1.0]),
            Self::Hinge01 => Some([0.0, 1.0]),
            _ => None,
        }
    }

    fn validate(&self) -> Result<()> {
        match *self {
            Self::Huber { delta } => require::positive("delta", delta).map(drop),
            Self::Epsilon { epsilon } => require::non_negative("epsilon", epsilon).map(drop),
            Self::Quantile { tau } => {
                require::that("the quantile", tau, tau > 0.0 && tau < 1.0, "between 0 and 1")
                    .map(drop)
            }
            _ => Ok(()),
        }
    }
}

impl Valley {
    fn slope(self, f: f64) -> f64 {
        if f - self.centre < -self.half_width {
            -self.left
        } else if f - self.centre > self.half_width {
            self.right
        } else {
            0.0
        }
    }
}
