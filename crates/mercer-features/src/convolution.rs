//! Circular convolution of vectors given by their entries: by shifting and adding when those are
//! few, and through the fast Fourier transform when they are many.

use std::f64::consts::PI;

use mercer_core::nalgebra::Complex;

/// Shifting and adding runs in vectors, so the transform only wins past this many entries.
const FEW_ENTRIES: usize = 256;

/// Room to convolve vectors of one length in.
pub(crate) struct Convolution {
    product: Vec<f64>,
    previous: Vec<f64>,
    /// e^(−iπk/len), for a transform of twice this length. Made on first use.
    roots: Vec<Complex<f64>>,
}

impl Convolution {
    pub(crate) fn new(length: usize) -> Self {
        Self { product: vec![0.0; length], previous: vec![0.0; length], roots: Vec::new() }
    }

    /// The convolution of all `factors`. Entries with the same position add up.
    pub(crate) fn of(&mut self, factors: &[Vec<(usize, f64)>]) -> &[f64] {
        self.product.fill(0.0);
        let first = factors.first().map_or([(0, 1.0)].as_slice(), Vec::as_slice);
        first.iter().for_each(|&(position, value)| self.product[position] += value);
        for factor in factors.iter().skip(1) {
            std::mem::swap(&mut self.product, &mut self.previous);
            self.product.fill(0.0);
            if factor.len() <= FEW_ENTRIES {
                self.shift_and_add(factor)
            } else {
                self.by_fft(factor)
            }
        }
        &self.product
    }

    fn shift_and_add(&mut self, factor: &[(usize, f64)]) {
        for &(shift, value) in factor {
            let (wrapped, shifted) = self.product.split_at_mut(shift);
            let (early, late) = self.previous.split_at(shifted.len());
            mercer_simd::add_scaled(shifted, value, early);
            mercer_simd::add_scaled(wrapped, value, late);
        }
    }

    fn by_fft(&mut self, factor: &[(usize, f64)]) {
        // Other lengths are padded to hold the whole convolution, which is then wrapped round.
        let length = self.product.len();
        let size = if length.is_power_of_two() { length } else { (2 * length).next_power_of_two() };
        if self.roots.is_empty() {
            let root = |k| Complex::cis(-2.0 * PI * k as f64 / size as f64);
            self.roots = (0..size / 2).map(root).collect();
        }
        let (mut a, mut b) = (vec![Complex::ZERO; size], vec![Complex::ZERO; size]);
        a.iter_mut().zip(&self.previous).for_each(|(a, &value)| a.re = value);
        factor.iter().for_each(|&(position, value)| b[position].re += value);
        forward(&mut a, &self.roots);
        forward(&mut b, &self.roots);
        a.iter_mut().zip(b).for_each(|(a, b)| *a *= b);
        backward(&mut a, &self.roots);
        for lap in a.chunks(length) {
            self.product.iter_mut().zip(lap).for_each(|(sum, a)| *sum += a.re / size as f64);
        }
    }
}

/// The Fourier transform, left in bit-reversed order, which a product does not mind.
fn forward(values: &mut [Complex<f64>], roots: &[Complex<f64>]) {
    for stage in (0..values.len().ilog2()).rev() {
        butterflies(values, roots, 1 << stage, |a, b, root| (a + b, (a - b) * root));
    }
}

/// Undoes [`forward`], apart from a factor of the length.
fn backward(values: &mut [Complex<f64>], roots: &[Complex<f64>]) {
    for stage in 0..values.len().ilog2() {
        butterflies(values, roots, 1 << stage, |a, b, root| {
            let turned = b * root.conj();
            (a + turned, a - turned)
        });
    }
}

fn butterflies<T: Copy>(
    values: &mut [T],
    roots: &[T],
    half: usize,
    mix: impl Fn(T, T, T) -> (T, T),
) {
    let stride = roots.len() / half;
    for block in values.chunks_exact_mut(2 * half) {
        let (low, high) = block.split_at_mut(half);
        for (k, (a, b)) in low.iter_mut().zip(high).enumerate() {
            (*a, *b) = mix(*a, *b, roots[k * stride]);
        }
    }
}
