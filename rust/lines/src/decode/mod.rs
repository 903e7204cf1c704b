//! From the network's raw outputs to lines: sub-bin peaks, merging both heads, choosing the set.

mod harmony;
mod heads;

use ndarray::ArrayView2;

use crate::error::{Result, check_range};
use crate::geometry::{Frame, Line};

/// A weaker peak is no candidate, unless a threshold is lower still.
const FAINTEST: f32 = 0.04;

/// A line and its score.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Detection {
    /// From border to border.
    pub line: Line,
    /// In `[0, 1]`.
    pub score: f32,
}

/// Which candidates become lines.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Thresholds {
    /// The score at which a heatmap peak is as likely a line as not.
    pub heatmap: f32,
    /// The same for a query that duplicates no peak.
    pub query: f32,
    /// If no candidate is likely, the image still has a line when its best peak reaches this.
    pub best: f32,
    /// Lines closer than this share of the network's input side are duplicates.
    pub gap: f64,
    /// The share of a peak's score that comes from the query that duplicates it.
    pub blend: f32,
    /// Keep the set with the highest expected HIoU, rather than each line that is likely.
    pub harmony: bool,
}

/// The lines of one image, best first, in the pixels of `output`.
///
/// `heatmap` is `(angles, offsets)` probabilities and `queries` has rows of
/// `[theta / pi, r / diagonal + 1/2, probability]`, both over the network's `input` frame.
/// Either may be empty. The heatmap's lines come first, then the queries that duplicate none.
pub fn decode(
    heatmap: ArrayView2<f32>,
    queries: ArrayView2<f32>,
    input: Frame,
    output: Frame,
    thresholds: Thresholds,
) -> Result<Vec<Detection>> {
    let Thresholds {
        best, gap, blend, ..
    } = thresholds;
    let shares = [thresholds.heatmap, thresholds.query, best, blend].map(f64::from);
    for value in shares.into_iter().chain([gap]) {
        check_range(
            (0.0..=1.0).contains(&value),
            "a threshold",
            "between 0 and 1",
            value,
        )?;
    }
    for &value in heatmap.iter().chain(queries) {
        check_range(
            value.is_finite(),
            "the network's output",
            "finite",
            value.into(),
        )?;
    }
    let gap = gap * input.width.min(input.height) as f64;
    let duplicates = |a: &Detection, b: &Detection| a.line.gap(b.line) < gap;

    let blend = if queries.is_empty() { 0.0 } else { blend };
    let queries = heads::query_lines(queries, input)?;
    let mut peaks = heads::peaks(heatmap, input, FAINTEST.min(thresholds.heatmap).min(best))?;
    for peak in &mut peaks {
        let second = queries.iter().find(|query| duplicates(query, peak));
        peak.score += blend * (second.map_or(0.0, |query| query.score) - peak.score);
    }
    let heads = [
        (heads::ranked(peaks), thresholds.heatmap),
        (queries, thresholds.query),
    ];

    let least = if thresholds.harmony {
        harmony::UNLIKELY
    } else {
        0.5
    };
    let mut pool: Vec<(Detection, f64)> = Vec::new();
    for (candidates, threshold) in &heads {
        for candidate in candidates {
            let chance = chance(candidate.score, *threshold);
            if chance >= least && !pool.iter().any(|(kept, _)| duplicates(kept, candidate)) {
                pool.push((*candidate, chance));
            }
        }
    }
    let leader = heads[usize::from(heatmap.is_empty())].0.first();
    let leader = leader.filter(|leader| leader.score >= best).copied();
    let kept = if pool.is_empty() || (leader.is_none() && pool.iter().all(|c| c.1 < 0.5)) {
        Vec::from_iter(leader)
    } else if thresholds.harmony {
        harmony::choose(pool, input)?
    } else {
        pool.into_iter().map(|(candidate, _)| candidate).collect()
    };
    let resized = kept.into_iter().filter_map(|Detection { line, score }| {
        let line = line.resize(input, output).ok()?.clip(output)?;
        Some(Detection { line, score })
    });
    Ok(heads::ranked(resized.collect()))
}

/// A score with its odds scaled so that `threshold` gives one half.
fn chance(score: f32, threshold: f32) -> f64 {
    let (score, threshold) = (f64::from(score), f64::from(threshold));
    let (pro, con) = (score * (1.0 - threshold), threshold * (1.0 - score));
    if pro == con { 0.5 } else { pro / (pro + con) }
}
