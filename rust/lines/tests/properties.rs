//! Seeded property tests of the public interface.

use cosinetr_lines::bilateral::Attention;
use cosinetr_lines::hough::{Plan, bins};
use cosinetr_lines::metrics::{ea_matches, hiou, line_miou};
use cosinetr_lines::refine::refine;
use cosinetr_lines::regions::label_image;
use cosinetr_lines::{Frame, Grid, Line, labels};
use ndarray::{Array3, Array4, array};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

const WIDTH: usize = 61;
const HEIGHT: usize = 47;

fn frame() -> Frame {
    Frame::new(WIDTH, HEIGHT).unwrap()
}

/// Lines through two points inside the frame.
fn line() -> impl Strategy<Value = Line> {
    let (x, y) = (1.0..WIDTH as f64 - 2.0, 1.0..HEIGHT as f64 - 2.0);
    [x.clone(), y.clone(), x, y].prop_filter_map("distinct", |ends| Line::new(ends).ok())
}

fn noise(shape: [usize; 4], seed: usize) -> Array4<f64> {
    let mut count = seed as f64;
    Array4::from_shape_simple_fn(shape, || {
        count += 1.0;
        (count * count).sin()
    })
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn clipping_keeps_the_line_and_ends_on_the_border(line in line()) {
        let clipped = line.clip(frame()).unwrap();
        prop_assert!(clipped.gap(line) < 1e-6);
        for point in clipped.ends().chunks(2) {
            prop_assert!([0.0, 60.0].contains(&point[0]) || [0.0, 46.0].contains(&point[1]));
        }
    }

    #[test]
    fn a_line_survives_the_grid_from_either_side_of_the_seam(line in line()) {
        let grid = Grid::new(frame(), 12, 9).unwrap();
        let [row, column] = grid.position(line.to_polar(frame()));
        prop_assert!((0.0..12.0).contains(&row) && (0.0..9.0).contains(&column));
        for position in [[row, column], [row + 12.0, 9.0 - column], [row - 12.0, 9.0 - column]] {
            let back = grid.polar(position).unwrap().to_line(frame()).unwrap();
            prop_assert!(back.gap(line) < 1e-6);
        }
    }

    #[test]
    fn the_hot_cell_is_the_soft_labels_top(line in line()) {
        let grid = Grid::new(frame(), 16, 11).unwrap();
        let (hot, soft) = (labels::one_hot(&[line], grid), labels::soft(&[line], grid, 1.0).unwrap());
        prop_assert_eq!(hot.sum(), 1.0);
        prop_assert_eq!((&hot * &soft).sum(), soft.fold(0.0f32, |a, &b| a.max(b)));
    }

    #[test]
    fn pixels_share_a_region_exactly_when_they_share_all_sides(
        lines in prop::collection::vec(line(), 1..5),
    ) {
        let mut seen = std::collections::HashMap::new();
        let image = label_image(&lines, frame()).unwrap();
        for ((y, x), &label) in image.indexed_iter().filter(|pixel| *pixel.1 >= 0) {
            let side = |line: &Line| {
                let [x1, y1, x2, y2] = line.ends();
                (x2 - x1) * (y as f64 - y1) > (y2 - y1) * (x as f64 - x1)
            };
            let sides: Vec<_> = lines.iter().map(side).collect();
            prop_assert_eq!(*seen.entry(sides).or_insert(label), label);
        }
        prop_assert_eq!(seen.len() as i32, image.fold(0, |a, &b| a.max(b)) + 1);
    }

    #[test]
    fn metrics_are_symmetric_and_perfect_on_a_copy(
        a in prop::collection::vec(line(), 1..80),
        b in prop::collection::vec(line(), 1..4),
    ) {
        let score = |a, b| hiou(a, b, frame()).unwrap();
        prop_assert!((score(&a, &b) - score(&b, &a)).abs() < 1e-12);
        prop_assert_eq!(score(&a, &a), 1.0);
        prop_assert_eq!(line_miou(&a, &b, frame()).unwrap().t().to_owned(), line_miou(&b, &a, frame()).unwrap());
    }

    #[test]
    fn the_transform_is_the_mean_over_the_table_and_backward_is_its_transpose(
        [height, width, angles, offsets] in [1..14usize, 1..14usize, 1..14usize, 1..30usize],
        channels in 1..20usize,
    ) {
        let grid = Grid::new(Frame::new(width, height).unwrap(), angles, offsets).unwrap();
        let (plan, table) = (Plan::new(grid).unwrap(), bins(grid).unwrap());
        let x = noise([2, height, width, channels], 0);
        let gradient = noise([2, angles, offsets, channels], 7);
        let (mut y, mut back) = (gradient.clone(), x.clone());
        plan.forward(x.view(), y.view_mut(), 2).unwrap();
        plan.backward(gradient.view(), back.view_mut(), 2).unwrap();

        let (mut sums, mut counts) = (&y * 0.0, &y * 0.0);
        for ((angle, row, column), &bin) in table.indexed_iter() {
            for (image, channel) in ndarray::indices((2, channels)) {
                sums[[image, angle, bin.into(), channel]] += x[[image, row, column, channel]];
                counts[[image, angle, bin.into(), channel]] += 1.0;
            }
        }
        let means = sums / counts.mapv(|count| count.max(1.0));
        prop_assert!((&means - &y).iter().all(|error| error.abs() < 1e-12));
        prop_assert!(((&y * &gradient).sum() - (&x * &back).sum()).abs() < 1e-9);
    }

    #[test]
    fn no_numbers_cause_a_panic(
        ends in prop::array::uniform4(prop_oneof![prop::num::f64::ANY, -1e12..1e12, -3.0..9.0]),
        [width, height] in [1..9usize, 1..9usize],
    ) {
        let frame = Frame::new(width, height).unwrap();
        if let Ok(line) = Line::new(ends) {
            prop_assert!((0.0..=1.0).contains(&hiou(&[line], &[line], frame).unwrap()));
            prop_assert!((0.0..=1.0).contains(&line_miou(&[line], &[line], frame).unwrap()[[0, 0]]));
            prop_assert!(labels::one_hot(&[line], Grid::new(frame, 1, 3).unwrap()).sum() <= 1.0);
            prop_assert_eq!(refine(Array3::zeros((height, width, 3)).view(), line).unwrap(), None);
        }
    }
}

#[test]
fn ea_matching_is_maximum_not_greedy() {
    let counts = ea_matches(array![[0.9, 0.605], [0.805, 0.0]].view()).unwrap();
    assert_eq!([counts[59], counts[60], counts[95]], [2, 1, 0]);
}

#[test]
fn attention_doubles_a_uniform_row_except_at_its_ends() {
    let features = Array4::<f32>::ones((1, 1, 6, 20));
    let mut out = features.clone();
    let attention = Attention::new(1.0, 1.0).unwrap();
    attention
        .forward(features.view(), out.view_mut(), 1)
        .unwrap();
    for ((_, _, column, _), value) in out.indexed_iter() {
        let expected = if column % 5 == 0 { 1.0 } else { 2.0 };
        assert!((value - expected).abs() < 1e-5);
    }
}
