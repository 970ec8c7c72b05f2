//! Which vector instructions run.

use std::sync::LazyLock;

pub use fearless_simd::Level;
use fearless_simd::dispatch;

/// The best level that this processor has. AVX-512 means that of Ice Lake or Zen 4 and later; earlier
/// kinds get AVX2. On x86 below AVX2, a multiply-add is rounded twice.
///
/// To measure a lower one, set the environment variable `MERCER_SIMD` to its name in [`levels`].
pub fn level() -> Level {
    static CHOSEN: LazyLock<Level> = LazyLock::new(|| {
        let wanted = std::env::var("MERCER_SIMD").unwrap_or_default();
        let named = levels().into_iter().find(|(name, _)| *name == wanted);
        named.map_or_else(Level::new, |(_, level)| level)
    });
    *CHOSEN
}

/// Every level that this processor has, best first, with its name.
pub fn levels() -> Vec<(&'static str, Level)> {
    let best = Level::new();
    let candidates: &[(&str, Option<Level>)] = &[
        #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
        ("avx512", best.as_avx512().map(Level::Avx512)),
        #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
        ("avx2", best.as_avx2().map(Level::Avx2)),
        #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
        ("sse4.2", best.as_sse4_2().map(Level::Sse4_2)),
        ("baseline", Some(Level::baseline())),
    ];
    candidates.iter().filter_map(|&(name, level)| Some((name, level?))).collect()
}

/// Runs `work` compiled for the best [`level`], so that its plain loops use wide vectors.
///
/// Only inlined code gains: mark the closure, and the functions that it calls, `#[inline(always)]`.
#[inline(always)]
pub fn multiversion<R>(work: impl FnOnce() -> R) -> R {
    dispatch!(level(), _ => work())
}
