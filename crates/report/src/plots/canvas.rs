//! What the plots share. `report.css` replaces these colours in the dark.

use plotters::coord::Shift;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use crate::Error;
use crate::text::one_line;

pub const WIDTH: i32 = 420;
pub const INK: RGBColor = RGBColor(0x1f, 0x23, 0x28);
pub const MUTED: RGBColor = RGBColor(0x59, 0x63, 0x6e);
pub const GRID: RGBColor = RGBColor(0xd1, 0xd9, 0xe0);
pub const ACCENT: RGBColor = RGBColor(0x09, 0x69, 0xda);

pub type Area<'a> = DrawingArea<SVGBackend<'a>, Shift>;
pub type Drawn = Result<(), DrawingAreaErrorKind<std::io::Error>>;

pub fn draw(height: i32, paint: impl FnOnce(&Area) -> Drawn) -> Result<String, Error> {
    let mut svg = String::new();
    let area = SVGBackend::with_string(&mut svg, (WIDTH.unsigned_abs(), height.unsigned_abs())).into_drawing_area();
    area.fill(&WHITE).and_then(|()| paint(&area)).and_then(|()| area.present())?;
    drop(area);
    Ok(svg)
}

pub fn font(colour: &RGBColor) -> TextStyle<'_> {
    ("sans-serif", 16).into_font().color(colour)
}

/// plotters escapes markup, and `one_line` the characters that XML forbids.
pub fn label(area: &Area, text: &str, limit: usize, at: (i32, i32), side: HPos, colour: RGBColor) -> Drawn {
    area.draw_text(&one_line(text, limit), &font(&colour).pos(Pos::new(side, VPos::Center)), at)
}
