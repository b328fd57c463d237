//! What the algorithms here need of an entry, beside its arithmetic.

use crate::rules::{reciprocal_factor, smallest_safe, unit_scale};
use crate::{Entry, Lanes, Mask, Real};
use core::ops::Range;

/// The terms that are summed in a row. Longer sums are sums of such sums, which keeps their errors small.
const RUN: usize = 32;

pub type MaskOf<E> = <<E as Entry>::Part as Lanes>::Mask;

pub trait Measured: Entry {
    #[inline(always)]
    fn zero() -> Self {
        Self::from_real(Lanes::of(0.0))
    }

    #[inline(always)]
    fn one() -> Self {
        Self::from_real(Lanes::of(1.0))
    }

    #[inline(always)]
    fn pick(mask: MaskOf<Self>, yes: Self, no: Self) -> Self {
        let imaginary = Lanes::blend(mask, yes.imaginary_part(), no.imaginary_part());
        Self::from_parts(Lanes::blend(mask, yes.real_part(), no.real_part()), imaginary)
    }

    /// The larger of `size` and the [sizes](Lanes::size) of the parts.
    #[inline(always)]
    fn widens(self, size: Self::Part) -> Self::Part {
        let size = size.or_size_of(self.real_part());
        if Self::PARTS == 1 { size } else { size.or_size_of(self.imaginary_part()) }
    }

    /// The sum of the parts' magnitudes, which is from 1 to √2 times its own.
    #[inline(always)]
    fn extent(self) -> Self::Part {
        let real = self.real_part().abs();
        if Self::PARTS == 1 { real } else { real + self.imaginary_part().abs() }
    }

    #[inline(always)]
    fn squared(self) -> Self::Part {
        self.squared_plus(Lanes::of(0.0))
    }

    #[inline(always)]
    fn is_zero(self) -> MaskOf<Self> {
        self.extent().equals(Lanes::of(0.0))
    }

    /// The magnitude, and the number of magnitude 1 in its direction. Its square must be zero or normal.
    #[inline(always)]
    fn polar(self) -> (Self::Part, Self) {
        let (zero, one) = (Self::Part::of(0.0), Self::one());
        if Self::PARTS == 1 {
            return (self.extent(), Self::pick(self.real_part().less(zero), one.negated(), one));
        }
        let magnitude = self.squared().sqrt();
        let phase =
            Self::from_parts(self.real_part() / magnitude, self.imaginary_part() / magnitude);
        (magnitude, Self::pick(magnitude.equals(zero), one, phase))
    }

    /// The same with one sign for every zero.
    #[inline(always)]
    fn tidied(self) -> Self {
        self.plus(Self::zero())
    }

    /// NaN in every part.
    #[inline(always)]
    fn blank() -> Self {
        Self::from_parts(Lanes::splat(Real::NAN), Lanes::splat(Real::NAN))
    }
}

impl<E: Entry> Measured for E {}

#[inline(always)]
pub fn epsilon<V: Lanes>() -> V {
    V::splat(V::Scalar::EPSILON)
}

#[inline(always)]
pub fn count<V: Lanes>(count: usize) -> V {
    V::splat(V::Scalar::from_index(count))
}

/// The sum over `indices`, to which `add` adds the term of each.
#[inline(always)]
pub fn sum<E: Entry>(indices: Range<usize>, add: impl Fn(usize, E) -> E) -> E {
    let mut total = E::zero();
    if indices.len() <= RUN {
        for i in indices {
            total = add(i, total);
        }
        return total;
    }
    let (mut next, end) = (indices.start, indices.end);
    while next < end {
        let (mut runs, last) = (E::zero(), end.min(next + RUN * RUN));
        while next < last {
            let mut run = E::zero();
            for i in next..last.min(next + RUN) {
                run = add(i, run);
            }
            (runs, next) = (runs.plus(run), next + RUN);
        }
        total = total.plus(runs);
    }
    total
}

/// The most roundings that a term meets in a [`sum`] of so many.
#[inline(always)]
pub fn roundings(terms: usize) -> usize {
    terms.min(2 * RUN + terms / (RUN * RUN))
}

/// Two powers of two that together bring any finite size but zero into [1, 4).
#[derive(Clone, Copy)]
pub struct Units<V> {
    pub boost: V,
    pub factor: V,
}

impl<V: Lanes> Units<V> {
    /// Those of some entries, and their size. `measure` gives that of the entries times its argument.
    #[inline(always)]
    pub fn of(measure: impl Fn(Option<V>) -> V) -> (Self, V) {
        let (size, one) = (measure(None), V::of(1.0));
        let is_tiny = size.less(smallest_safe());
        if !is_tiny.any() {
            return (Self { boost: one, factor: unit_scale(size) }, size);
        }
        core::hint::cold_path();
        let boost = V::select(is_tiny, reciprocal_factor(epsilon::<V>() * epsilon()), one);
        (Self { boost, factor: unit_scale(measure(Some(boost))) }, size)
    }

    #[inline(always)]
    pub fn apply<E: Entry<Part = V>>(self, entry: E) -> E {
        entry.times_real(self.boost).times_real(self.factor)
    }

    /// A result in the user's units. `loss` takes in the size of what their range has cost it.
    #[inline(always)]
    pub fn remove<E: Entry<Part = V>>(self, entry: E, loss: &mut V) -> E {
        let result = entry
            .times_real(reciprocal_factor(self.factor))
            .times_real(reciprocal_factor(self.boost));
        *loss = self.apply(result).minus(entry).widens(*loss);
        result.tidied()
    }
}
