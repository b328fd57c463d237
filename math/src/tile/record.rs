//! A record where it lies.

use super::{Grid, Indexed, Lanewise, Line};
use crate::Lanes;
use crate::group::Solo;
use core::marker::PhantomData;

/// The tile of the checks on an n x n record, which choose no pivots.
#[derive(Clone, Copy)]
pub struct RecordTile<V>(usize, PhantomData<V>);

impl<V> RecordTile<V> {
    /// That of n rows.
    #[inline(always)]
    pub fn new(n: usize) -> Self {
        Self(n, PhantomData)
    }
}

impl<V: Lanes> Indexed for RecordTile<V> {
    type Value = V;
    type Group = Solo;
    type Matrix = Grid<V>;
    type Vector = Line<V>;
    type Pick = <Lanewise<V, 1> as Indexed>::Pick;

    #[inline(always)]
    fn group(self) -> Solo {
        Solo
    }

    #[inline(always)]
    fn n(self) -> usize {
        self.0
    }

    fn pick(self, _: usize, _: V) -> Self::Pick {
        unreachable!()
    }
}
