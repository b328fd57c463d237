//! A line plot with two logarithmic axes.

use anyhow::Result;
use plotters::coord::combinators::WithKeyPoints;
use plotters::prelude::*;
use std::path::Path;

/// The first seven stay apart under the common kinds of colour blindness.
const COLOURS: [u32; 10] = [
    0x0072b2, 0xd55e00, 0x009e73, 0xcc79a7, 0xe69f00, 0x56b4e9, 0x000000, 0x888888, 0x882255,
    0x999933,
];

pub struct Plot {
    title: String,
    axes: [&'static str; 2],
    lines: Vec<(String, Vec<(f64, f64)>)>,
}

impl Plot {
    pub fn new(title: String, axes: [&'static str; 2]) -> Self {
        Self { title, axes, lines: Vec::new() }
    }

    /// Adds a point to the line called `name`, if logarithmic axes can show it.
    pub fn add(&mut self, name: &str, point: (f64, f64)) {
        if !(point.1 > 0.0 && point.1.is_finite()) {
            return;
        }
        match self.lines.iter_mut().find(|line| line.0 == name) {
            Some((_, points)) => {
                points.insert(points.partition_point(|other| other.0 < point.0), point);
            }
            None => self.lines.push((name.into(), vec![point])),
        }
    }

    /// Writes it as SVG.
    pub fn write(&self, path: &Path) -> Result<()> {
        let points = self.lines.iter().flat_map(|line| &line.1);
        let (across, up) = (points.clone().map(|point| point.0), points.map(|point| point.1));
        let page = SVGBackend::new(path, (800, 460)).into_drawing_area();
        page.fill(&WHITE)?;
        let mut chart = ChartBuilder::on(&page);
        chart
            .caption(&self.title, ("sans-serif", 18))
            .margin(12)
            .margin_right(190)
            .x_label_area_size(40)
            .y_label_area_size(70);
        let mut chart = chart.build_cartesian_2d(axis(across), axis(up))?;
        let label = |value: &f64| (*value as f32).to_string();
        let (mut mesh, font) = (chart.configure_mesh(), ("sans-serif", 15));
        mesh.x_desc(self.axes[0])
            .y_desc(self.axes[1])
            .x_label_formatter(&label)
            .y_label_formatter(&label);
        mesh.label_style(font).draw()?;
        for (((name, points), colour), y) in
            self.lines.iter().zip(COLOURS.iter().cycle()).zip((60..).step_by(20))
        {
            let [_, red, green, blue] = colour.to_be_bytes();
            let style = RGBColor(red, green, blue).filled().stroke_width(2);
            chart.draw_series(LineSeries::new(points.iter().copied(), style).point_size(3))?;
            // The chart's own legend would cover the lines.
            page.draw(&PathElement::new([(622, y), (646, y)], style))?;
            page.draw(&Text::new(name.as_str(), (652, y - 5), font))?;
        }
        Ok(page.present()?)
    }
}

/// A logarithmic axis with a margin, and wide enough for two ticks however close the values are.
fn axis(values: impl Iterator<Item = f64> + Clone) -> WithKeyPoints<LogCoord<f64>> {
    let (least, most) =
        (values.clone().reduce(f64::min).unwrap_or(1.0), values.reduce(f64::max).unwrap_or(1.0));
    let margin = (6.0 * least / most).sqrt().max(1.2);
    let (range, steps) = (
        least / margin..most * margin,
        if most > 1e4 * least { &[1.0][..] } else { &[1.0, 2.0, 5.0] },
    );
    let round = (-9..20).flat_map(|power| steps.iter().map(move |step| step * 10f64.powi(power)));
    range.clone().log_scale().with_key_points(round.filter(|tick| range.contains(tick)).collect())
}
