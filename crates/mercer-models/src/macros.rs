//! The methods that all models spell alike.

/// `fit` and `fit_weighted`, for settings with a kernel `K` and a `fit_rows` that takes checked rows,
/// what is to be predicted if anything is, and checked weights.
macro_rules! fit_methods {
    ($(<$label:ident>)? ($($y:ident: $type:ty)?) -> $model:ty) => {
        #[doc = concat!("Fits to the rows of `x`", $(" and their `", stringify!($y), "`",)? ".")]
        pub fn fit$(<$label: $crate::Label>)?(
            &self,
            x: &(impl mercer_gram::Data<K::Basis> + ?Sized),
            $($y: $type,)?
        ) -> mercer_core::Result<$model> {
            let (rows, weights) = $crate::input::rows_and_weights(x, None)?;
            self.fit_rows(&rows, $($y,)? &weights)
        }

        /// Fits with a [weight](crate::input::weights) for each row.
        pub fn fit_weighted$(<$label: $crate::Label>)?(
            &self,
            x: &(impl mercer_gram::Data<K::Basis> + ?Sized),
            $($y: $type,)?
            weights: &[f64],
        ) -> mercer_core::Result<$model> {
            let (rows, weights) = $crate::input::rows_and_weights(x, Some(weights))?;
            self.fit_rows(&rows, $($y,)? &weights)
        }
    };
}

/// The setters with these names, for settings that keep the values in a field named `options`.
macro_rules! setters {
    (@lambda) => {
        /// The price λ of ‖w‖²; 1 by default.
        #[must_use]
        pub fn lambda(mut self, lambda: f64) -> Self {
            self.options.lambda = lambda;
            self
        }
    };
    (@intercept) => {
        /// Whether f has an unpenalised intercept, as it does by default.
        #[must_use]
        pub fn intercept(mut self, intercept: bool) -> Self {
            self.options.intercept = intercept;
            self
        }
    };
    (@tolerance) => {
        /// How far from optimal the fit may end. [`new`](Self::new) gives the measure and the default.
        #[must_use]
        pub fn tolerance(mut self, tolerance: f64) -> Self {
            self.options.tolerance = tolerance.into();
            self
        }
    };
    (@max_iterations) => {
        /// Stops each solve after this many steps, and gives the model as it then stands.
        #[must_use]
        pub fn max_iterations(mut self, steps: u64) -> Self {
            self.options.max_iterations = Some(steps);
            self
        }
    };
    (@time_limit) => {
        /// Stops after this long, and gives the model as it then stands.
        #[must_use]
        pub fn time_limit(mut self, limit: std::time::Duration) -> Self {
            self.options.time_limit = Some(limit);
            self
        }
    };
    (@warm_start) => {
        /// Starts from the expansion of a model fitted to the same rows with other settings. That
        /// changes how soon the answer comes, not what it is.
        #[must_use]
        pub fn warm_start<B: $crate::Basis>(mut self, earlier: &$crate::Expansion<B>) -> Self {
            self.options.start = Some($crate::recall::Recall::of(earlier));
            self
        }
    };
    (@landmarks) => {
        /// Makes it a Nyström model, which predicts from the landmarks alone.
        #[must_use]
        pub fn landmarks(mut self, landmarks: impl Into<Option<$crate::Landmarks>>) -> Self {
            self.options.landmarks = landmarks.into();
            self
        }
    };
    (@context) => {
        /// The threads, memory and monitor to use.
        #[must_use]
        pub fn context(mut self, context: mercer_core::Context) -> Self {
            self.options.context = context;
            self
        }
    };
    ($($name:ident),+) => { $(setters!(@$name);)+ };
}

/// The accessors of a model with an `expansion` and a `report`.
macro_rules! fitted_accessors {
    () => {
        /// The fitted functions.
        pub fn expansion(&self) -> &$crate::Expansion<B> {
            &self.expansion
        }

        /// How the fit ended, and by which method.
        pub fn report(&self) -> &mercer_core::Report {
            &self.report
        }

        /// Predicts with these threads, memory and monitor from now on.
        #[must_use]
        pub fn with_context(self, context: mercer_core::Context) -> Self {
            Self { expansion: self.expansion.with_context(context), ..self }
        }
    };
}
