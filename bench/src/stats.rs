//! Timings, their medians and their percentiles.

use std::time::Instant;

use crate::Result;

pub fn ms_since(start: Instant) -> f64 {
    start.elapsed().as_secs_f64() * 1e3
}

/// The median of what `sample` gives for each number below `runs`.
pub fn median_of(runs: usize, sample: impl FnMut(usize) -> Result<f64>) -> Result<f64> {
    Ok(median((0..runs).map(sample).collect::<Result<Vec<_>>>()?))
}

pub fn median(samples: impl IntoIterator<Item = f64>) -> f64 {
    percentile(samples, 50)
}

/// By nearest rank. Not a number where there are no samples, which meets no goal.
pub fn percentile(samples: impl IntoIterator<Item = f64>, percent: usize) -> f64 {
    let mut samples = Vec::from_iter(samples);
    samples.sort_by(f64::total_cmp);
    let rank = (samples.len() * percent).div_ceil(100);
    samples.get(rank.saturating_sub(1)).copied().unwrap_or(f64::NAN)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ranks_unsorted_samples() {
        assert_eq!(median([3.0, 1.0, 2.0]), 2.0);
        assert_eq!(percentile((1..=200).rev().map(f64::from), 99), 198.0);
        assert!(median([]).is_nan());
    }
}
