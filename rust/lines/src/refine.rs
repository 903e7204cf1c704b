//! Moves a line onto the straight edge beside it, to a fraction of a pixel.
//!
//! The image is sampled across the line at evenly spaced *stations*. The strongest straight
//! ridge of colour change in that strip picks the edge, and a robust fit to each station's
//! sub-sample peak places it. The strip then narrows, until its samples are about a pixel apart.

use ndarray::ArrayView3;

use crate::error::{Result, check_shape};
use crate::geometry::{Frame, Line};

const STATIONS: usize = 128;
/// Samples on each side of the line.
const REACH: usize = 10;
const SAMPLES: usize = 2 * REACH + 1;
/// The half-width of the first strip, as a share of the image's diagonal.
const BAND: f64 = 0.014;
/// A step between samples, in pixels, that a finer one would not improve on.
const FINE_ENOUGH: f64 = 1.3;
/// The least change of colour, in grey levels, that is an edge.
const CONTRAST: f32 = 3.0;
/// The share of stations that must lie on a straight edge for the line to move.
const SUPPORT: f64 = 0.35;

type Profile = [f32; SAMPLES];

/// Each line and its support, as from [`refine`], or unmoved with a support of 0.
///
/// An edge goes to the first of the lines that reach it, so that they stay distinct.
pub fn refine_all(image: ArrayView3<u8>, lines: &[Line]) -> Result<Vec<(Line, f64)>> {
    let same_edge = BAND / 2.0 * Frame::new(image.dim().1, image.dim().0)?.diagonal();
    let mut results: Vec<(Line, f64)> = Vec::with_capacity(lines.len());
    for &line in lines {
        let is_free = |(moved, _): &(Line, f64)| {
            let mut taken = results.iter().filter(|(_, support)| *support > 0.0);
            taken.all(|(other, _)| other.gap(*moved) >= same_edge)
        };
        results.push(refine(image, line)?.filter(is_free).unwrap_or((line, 0.0)));
    }
    Ok(results)
}

/// The line on its edge in an `(height, width, 3)` image, and the share of its length that the
/// edge supports. `None` where there is no clear, straight edge.
pub fn refine(image: ArrayView3<u8>, line: Line) -> Result<Option<(Line, f64)>> {
    let (height, width, _) = image.dim();
    check_shape(image.shape(), &[height, width, 3])?;
    let frame = Frame::new(width, height)?;
    let mut step = (BAND * frame.diagonal() / REACH as f64).max(1.0);
    let Some(mut best) = line
        .clip(frame)
        .and_then(|line| fit(image, frame, line, step))
    else {
        return Ok(None);
    };
    // An edge that is soft or ragged at a finer step keeps its coarser fit.
    while step > FINE_ENOUGH {
        step = (step / 2.0).max(1.0);
        match fit(image, frame, best.0, step) {
            Some((line, _)) => best.0 = line,
            None => break,
        }
    }
    Ok(Some(best))
}

/// A station's place along the line, in `(0, 1)`.
fn along(station: usize) -> f64 {
    (station as f64 + 0.5) / STATIONS as f64
}

fn fit(image: ArrayView3<u8>, frame: Frame, line: Line, step: f64) -> Option<(Line, f64)> {
    let ([x1, y1, x2, y2], [dx, dy]) = (line.ends(), line.direction());
    let length = dx.hypot(dy);
    let across = [-dy / length * step, dx / length * step];
    let profiles: Vec<Profile> = (0..STATIONS)
        .map(|i| profile(image, [x1 + along(i) * dx, y1 + along(i) * dy], across))
        .collect();
    let mut ends = strongest_ridge(&profiles);
    let at = |[a, b]: [f64; 2], t: f64| a + (b - a) * t;
    let peaks: Vec<[f64; 2]> = (0..STATIONS)
        .filter_map(|i| Some([along(i), peak(&profiles[i], at(ends, along(i)))?]))
        .collect();
    for tolerance in [2.0, 1.5, 1.0, 1.0, 0.75, 0.75] {
        let weight = |&[t, v]: &[f64; 2]| (1.0 - ((v - at(ends, t)) / tolerance).powi(2)).max(0.0);
        ends = regress(peaks.iter().map(|point| (*point, weight(point).powi(2))))?;
    }
    let inliers = peaks
        .iter()
        .filter(|&&[t, v]| (v - at(ends, t)).abs() < 0.5);
    let support = inliers.count() as f64 / STATIONS as f64;
    let ([a, b], [u, v]) = (ends.map(|end| end - REACH as f64), across);
    let moved = Line::new([x1 + a * u, y1 + a * v, x2 + b * u, y2 + b * v]).ok()?;
    Some((moved.clip(frame).filter(|_| support >= SUPPORT)?, support))
}

/// How fast the colour changes at each sample across the line, averaged a little along it.
fn profile(image: ArrayView3<u8>, [x, y]: [f64; 2], [u, v]: [f64; 2]) -> Profile {
    let colours: [[f32; 3]; SAMPLES + 2] = std::array::from_fn(|k| {
        let offset = k as f64 - (REACH + 1) as f64;
        let [a, b] =
            [-0.75, 0.75].map(|s| sample(image, x + offset * u + s * v, y + offset * v - s * u));
        std::array::from_fn(|c| (a[c] + b[c]) / 2.0)
    });
    std::array::from_fn(|k| {
        let squares = (0..3).map(|c| (colours[k + 2][c] - colours[k][c]).powi(2));
        (squares.sum::<f32>() / 3.0).sqrt()
    })
}

/// Bilinear, with the border repeated.
fn sample(image: ArrayView3<u8>, x: f64, y: f64) -> [f32; 3] {
    let between = |value: f64, size: usize| {
        let value = value.clamp(0.0, (size - 1) as f64);
        let low = value as usize;
        (low, (low + 1).min(size - 1), (value - low as f64) as f32)
    };
    let ((left, right, s), (top, bottom, t)) =
        (between(x, image.dim().1), between(y, image.dim().0));
    std::array::from_fn(|c| {
        let row =
            |y| f32::from(image[[y, left, c]]) * (1.0 - s) + f32::from(image[[y, right, c]]) * s;
        row(top) * (1.0 - t) + row(bottom) * t
    })
}

/// The samples at the two ends of the straight path with the most change along it.
fn strongest_ridge(profiles: &[Profile]) -> [f64; 2] {
    // Roots keep a short, harsh edge from outvoting a long, faint one.
    let votes: Vec<Profile> = profiles.iter().map(|p| p.map(f32::sqrt)).collect();
    let mut best = (0.0, [REACH; 2]);
    for (a, b) in (0..SAMPLES).flat_map(|a| (0..SAMPLES).map(move |b| (a, b))) {
        let path = |i: usize| (a * (STATIONS - i) + b * i + STATIONS / 2) / STATIONS;
        let total: f32 = votes.iter().enumerate().map(|(i, v)| v[path(i)]).sum();
        if total > best.0 {
            best = (total, [a, b]);
        }
    }
    best.1.map(|end| end as f64)
}

/// The sub-sample top of the highest change near `expected`, if it stands out from its profile.
fn peak(profile: &Profile, expected: f64) -> Option<f64> {
    let middle = expected.round() as usize;
    let near = middle.saturating_sub(2).max(1)..=(middle + 2).min(SAMPLES - 2);
    let k = near.max_by(|&a, &b| profile[a].total_cmp(&profile[b]))?;
    let (before, top, after) = (profile[k - 1], profile[k], profile[k + 1]);
    let usual = profile.iter().sum::<f32>() / SAMPLES as f32;
    let clear = top >= CONTRAST.max(1.5 * usual) && top >= before.max(after);
    let curvature = (2.0 * top - before - after).max(1e-6);
    clear.then(|| k as f64 + f64::from((after - before) / (2.0 * curvature)))
}

/// The values at 0 and 1 of the weighted least-squares line through `[t, value]` points.
fn regress(points: impl Iterator<Item = ([f64; 2], f64)>) -> Option<[f64; 2]> {
    let [n, t, v, tt, tv] = points.fold([0.0; 5], |sums, ([t, v], weight)| {
        let terms = [1.0, t, v, t * t, t * v];
        std::array::from_fn(|i| sums[i] + weight * terms[i])
    });
    let spread = n * tt - t * t;
    (spread > 1e-6).then(|| {
        let slope = (n * tv - t * v) / spread;
        let start = (v - slope * t) / n;
        [start, start + slope]
    })
}
