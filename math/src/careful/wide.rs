//! Vectors and matrices of elements, as a plane of high parts and one of low parts.

use crate::Lanes;
use crate::element::Element;
use crate::tile::Line;

/// Entries in two planes. Only pairs use the second.
#[derive(Clone, Copy)]
pub(super) struct Wide<W: Element> {
    pub high: Line<W::Real>,
    pub low: Line<W::Real>,
}

impl<W: Element> Wide<W> {
    #[inline(always)]
    pub fn new([high, low]: [Line<W::Real>; 2]) -> Self {
        Self { high, low }
    }

    #[inline(always)]
    pub fn from(self, start: usize) -> Self {
        Self::new([self.high.from(start), self.low.from(start)])
    }

    #[inline(always)]
    pub fn get(self, index: usize) -> W {
        W::from_parts(self.high[index], if W::IS_PAIR { self.low[index] } else { Lanes::of(0.0) })
    }

    #[inline(always)]
    pub fn set(mut self, index: usize, value: W) {
        self.high[index] = value.rounded();
        if W::IS_PAIR {
            self.low[index] = value.low();
        }
    }

    /// The same memory, with neighbouring entries in the lanes of `S`.
    #[inline(always)]
    pub fn strips<S: Lanes>(self) -> Wide<W::Over<S>> {
        Wide::new([strips(self.high), strips(self.low)])
    }
}

/// As [`Wide::strips`].
#[inline(always)]
pub(super) fn strips<V, S>(line: Line<V>) -> Line<S> {
    // SAFETY: every column and vector of the room starts on a strip, and is whole strips.
    unsafe { Line::new(line.as_ptr().cast()) }
}

/// `value` for each row of a strip.
#[inline(always)]
pub(super) fn spread<W: Element, S: Lanes>(value: W) -> W::Over<S> {
    #[inline(always)]
    fn part<V: Lanes, S: Lanes>(value: V) -> S {
        if size_of::<S>() == size_of::<V>() {
            bytemuck::cast(value)
        } else {
            S::splat(bytemuck::cast(value))
        }
    }
    Element::from_parts(part(value.rounded()), part(value.low()))
}

/// The largest of a strip's rows.
#[inline(always)]
pub(super) fn largest_row<V: Lanes, S: Lanes>(strip: S) -> V {
    let rows: &[V] = bytemuck::cast_slice(core::slice::from_ref(&strip));
    let mut largest = rows[0];
    for &row in &rows[1..] {
        largest = largest.larger(row);
    }
    largest
}
