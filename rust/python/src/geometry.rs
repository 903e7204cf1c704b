//! Line forms, labels, regions and decoding.

use cosinetr_lines::decode::Thresholds;
use cosinetr_lines::geometry::Polar;
use cosinetr_lines::{Grid, Line, Result, labels, refine, regions};
use numpy::{IntoPyArray, PyArray1, PyReadonlyArray2, PyReadonlyArray3};
use pyo3::prelude::*;

use crate::convert::{
    Matrix, Numbers, Size, count, detached, frame, lines, matrix, rows, value_error,
};

pub fn grid(size: Size, angles: i64, offsets: i64) -> PyResult<Grid> {
    Grid::new(frame(size)?, count(angles)?, count(offsets)?).map_err(value_error)
}

/// Applies `convert` to each item, without the GIL.
fn map_rows<T: Send, const N: usize>(
    py: Python<'_>,
    items: Vec<T>,
    convert: impl Fn(T) -> Result<[f64; N]> + Send,
) -> PyResult<Matrix<'_>> {
    let converted = detached(py, || items.into_iter().map(convert).collect())?;
    Ok(matrix(py, converted))
}

fn ends_or_nan(line: Option<Line>) -> [f64; 4] {
    line.map_or([f64::NAN; 4], Line::ends)
}

#[pyfunction]
fn clip_lines<'py>(py: Python<'py>, endpoints: Numbers, size: Size) -> PyResult<Matrix<'py>> {
    let frame = frame(size)?;
    map_rows(py, lines(&endpoints)?, |line| {
        Ok(ends_or_nan(line.clip(frame)))
    })
}

#[pyfunction]
fn resize_lines<'py>(
    py: Python<'py>,
    endpoints: Numbers,
    size: Size,
    new_size: Size,
) -> PyResult<Matrix<'py>> {
    let (from, to) = (frame(size)?, frame(new_size)?);
    map_rows(py, lines(&endpoints)?, |line| {
        Ok(line.resize(from, to)?.ends())
    })
}

#[pyfunction]
fn endpoints_to_polar<'py>(
    py: Python<'py>,
    endpoints: Numbers,
    size: Size,
) -> PyResult<Matrix<'py>> {
    let frame = frame(size)?;
    map_rows(py, lines(&endpoints)?, |line| {
        let Polar { theta, r } = line.to_polar(frame);
        Ok([theta, r])
    })
}

#[pyfunction]
fn polar_to_endpoints<'py>(py: Python<'py>, polar: Numbers, size: Size) -> PyResult<Matrix<'py>> {
    let frame = frame(size)?;
    map_rows(py, rows(&polar)?, |[theta, r]| {
        Ok(ends_or_nan(
            Polar::wrapped(theta, r).to_line(frame)?.clip(frame),
        ))
    })
}

#[pyfunction]
fn polar_to_bins<'py>(
    py: Python<'py>,
    polar: Numbers,
    size: Size,
    angles: i64,
    offsets: i64,
) -> PyResult<Matrix<'py>> {
    let grid = grid(size, angles, offsets)?;
    map_rows(py, rows(&polar)?, |[theta, r]| {
        Ok(grid.position(Polar::wrapped(theta, r)))
    })
}

#[pyfunction]
fn bins_to_polar<'py>(
    py: Python<'py>,
    bins: Numbers,
    size: Size,
    angles: i64,
    offsets: i64,
) -> PyResult<Matrix<'py>> {
    let grid = grid(size, angles, offsets)?;
    map_rows(py, rows(&bins)?, |position| {
        grid.polar(position).map(|polar| [polar.theta, polar.r])
    })
}

#[pyfunction]
fn heatmap_label<'py>(
    py: Python<'py>,
    endpoints: Numbers,
    size: Size,
    angles: i64,
    offsets: i64,
    sigma: f64,
) -> PyResult<Matrix<'py, f32>> {
    let (lines, grid) = (lines(&endpoints)?, grid(size, angles, offsets)?);
    let map = detached(py, || match sigma {
        0.0 => Ok(labels::one_hot(&lines, grid)),
        _ => labels::soft(&lines, grid, sigma),
    })?;
    Ok(map.into_pyarray(py))
}

#[pyfunction]
fn parameter_label<'py>(py: Python<'py>, endpoints: Numbers, size: Size) -> PyResult<Matrix<'py>> {
    let (lines, frame) = (lines(&endpoints)?, frame(size)?);
    Ok(matrix(
        py,
        detached(py, || labels::parameters(&lines, frame))?,
    ))
}

#[pyfunction]
fn region_labels<'py>(
    py: Python<'py>,
    endpoints: Numbers,
    size: Size,
) -> PyResult<Matrix<'py, i32>> {
    let (lines, frame) = (lines(&endpoints)?, frame(size)?);
    Ok(detached(py, || regions::label_image(&lines, frame))?.into_pyarray(py))
}

#[pyfunction]
fn decode<'py>(
    py: Python<'py>,
    heatmap: PyReadonlyArray2<f32>,
    queries: PyReadonlyArray2<f32>,
    input_size: Size,
    output_size: Size,
    thresholds: (f32, f32, f32, f64, f32, bool),
) -> PyResult<(Matrix<'py>, Bound<'py, PyArray1<f32>>)> {
    let (input, output) = (frame(input_size)?, frame(output_size)?);
    let (map, queries) = (heatmap.as_array(), queries.as_array());
    let (heatmap, query, best, gap, blend, harmony) = thresholds;
    let thresholds = Thresholds {
        heatmap,
        query,
        best,
        gap,
        blend,
        harmony,
    };
    let found = detached(py, || {
        cosinetr_lines::decode::decode(map, queries, input, output, thresholds)
    })?;
    let (ends, scores): (_, Vec<_>) = found.iter().map(|d| (d.line.ends(), d.score)).unzip();
    Ok((matrix(py, ends), scores.into_pyarray(py)))
}

#[pyfunction]
fn refine_lines<'py>(
    py: Python<'py>,
    image: PyReadonlyArray3<u8>,
    endpoints: Numbers,
) -> PyResult<Matrix<'py>> {
    let (image, lines) = (image.as_array(), lines(&endpoints)?);
    let refined = detached(py, || refine::refine_all(image, &lines))?;
    map_rows(py, refined, |(line, support)| {
        let [x1, y1, x2, y2] = line.ends();
        Ok([x1, y1, x2, y2, support])
    })
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    add_functions!(
        module,
        clip_lines,
        resize_lines,
        endpoints_to_polar,
        polar_to_endpoints,
        polar_to_bins,
        bins_to_polar,
        heatmap_label,
        parameter_label,
        region_labels,
        refine_lines,
        decode
    )
}
