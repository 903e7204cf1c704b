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
    let bytes = image.as_standard_layout();
    let colours = bytes.as_slice().unwrap_or_default().as_chunks().0;
    let image = Pixels { colours, frame };
    let mut step = (BAND * frame.diagonal() / REACH as f64).max(1.0);
    let Some(mut best) = line.clip(frame).and_then(|line| fit(image, line, step)) else {
        return Ok(None);
    };
    // An edge that is soft or ragged at a finer step keeps its coarser fit.
    while step > FINE_ENOUGH {
        step = (step / 2.0).max(1.0);
        match fit(image, best.0, step) {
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

fn fit(image: Pixels, line: Line, step: f64) -> Option<(Line, f64)> {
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
    Some((
        moved.clip(image.frame).filter(|_| support >= SUPPORT)?,
        support,
    ))
}

/// How fast the colour changes at each sample across the line, averaged a little along it.
fn profile(image: Pixels, [x, y]: [f64; 2], [u, v]: [f64; 2]) -> Profile {
    let colours: [[f32; 3]; SAMPLES + 2] = std::array::from_fn(|k| {
        let offset = k as f64 - (REACH + 1) as f64;
        let [a, b] =
            [-0.75, 0.75].map(|s| image.sample(x + offset * u + s * v, y + offset * v - s * u));
        std::array::from_fn(|c| (a[c] + b[c]) / 2.0)
    });
    std::array::from_fn(|k| {
        let squares = (0..3).map(|c| (colours[k + 2][c] - colours[k][c]).powi(2));
        (squares.sum::<f32>() / 3.0).sqrt()
    })
}

/// An image's bytes, row by row.
#[derive(Clone, Copy)]
struct Pixels<'a> {
    colours: &'a [[u8; 3]],
    frame: Frame,
}

impl Pixels<'_> {
    /// Bilinear, with the border repeated. The weights have eight bits.
    #[inline(always)]
    fn sample(self, x: f64, y: f64) -> [f32; 3] {
        let between = |value: f64, size: usize| {
            let fixed = ((value * 256.0 + 0.5) as i64).clamp(0, (size as i64 - 1) << 8) as usize;
            let low = fixed >> 8;
            (low, (low + 1).min(size - 1), fixed as u64 & 255)
        };
        let Frame { width, height, .. } = self.frame;
        let ((left, right, s), (top, bottom, t)) = (between(x, width), between(y, height));
        // Three channels share a word, each with room for one weighting.
        let row = |y: usize| {
            let [a, b] = [left, right].map(|x| {
                let [r, g, b] = self.colours[y * width + x];
                u64::from(r) | u64::from(g) << 16 | u64::from(b) << 32
            });
            a * (256 - s) + b * s
        };
        let (above, below) = (row(top), row(bottom));
        std::array::from_fn(|c| {
            let channel = |word: u64| word >> (16 * c) & 0xffff;
            (channel(above) * (256 - t) + channel(below) * t) as i32 as f32 / 65536.0
        })
    }
}

/// The samples at the two ends of the straight path with the most change along it.
fn strongest_ridge(profiles: &[Profile]) -> [f64; 2] {
    // Roots keep a short, harsh edge from outvoting a long, faint one. The margins let all the
    // paths of one slope be summed together.
    let mut votes = vec![[0.0; 3 * SAMPLES]; STATIONS];
    for (row, profile) in votes.iter_mut().zip(profiles) {
        row[SAMPLES..2 * SAMPLES].copy_from_slice(&profile.map(f32::sqrt));
    }
    let mut best = (0.0, [REACH; 2]);
    for slope in 1..2 * SAMPLES {
        let mut totals = [0.0; SAMPLES];
        for (i, row) in votes.iter().enumerate() {
            let shift = (SAMPLES * (STATIONS - i) + slope * i + STATIONS / 2) / STATIONS;
            let row = &row[shift..shift + SAMPLES];
            totals = std::array::from_fn(|a| totals[a] + row[a]);
        }
        for (a, total) in totals.into_iter().enumerate() {
            if total > best.0 && (SAMPLES..2 * SAMPLES).contains(&(a + slope)) {
                best = (total, [a, a + slope - SAMPLES]);
            }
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
