//! What the algorithms here need of an entry, beside its arithmetic.

use crate::rules::{last_binade, reciprocal_factor, smallest_safe, unit_scale};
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
    sums::<E, 1>(
        indices,
        #[inline(always)]
        |i, _, sum| add(i, sum),
    )[0]
}

/// `W` such sums side by side, which hide each other's latency. `add` is told which it adds to.
#[inline(always)]
pub fn sums<E: Entry, const W: usize>(
    indices: Range<usize>,
    add: impl Fn(usize, usize, E) -> E,
) -> [E; W] {
    let mut total = [E::zero(); W];
    if indices.len() <= RUN {
        for i in indices {
            for w in 0..W {
                total[w] = add(i, w, total[w]);
            }
        }
        return total;
    }
    let (mut next, end) = (indices.start, indices.end);
    while next < end {
        let (mut runs, last) = ([E::zero(); W], end.min(next + RUN * RUN));
        while next < last {
            let mut run = [E::zero(); W];
            for i in next..last.min(next + RUN) {
                for w in 0..W {
                    run[w] = add(i, w, run[w]);
                }
            }
            for w in 0..W {
                runs[w] = runs[w].plus(run[w]);
            }
            next += RUN;
        }
        for w in 0..W {
            total[w] = total[w].plus(runs[w]);
        }
    }
    total
}

/// Whether a size is far enough from both ends of the type's range.
#[inline(always)]
pub fn is_moderate<V: Lanes>(size: V) -> V::Mask {
    smallest_safe::<V>().less(size) & size.less(last_binade())
}

/// Evaluates `$body` on groups of `$width` from `$first` on, which together cover a range: of four, two or one.
macro_rules! in_groups {
    ($range:expr, up to $most:expr, |$first:ident, $width:ident| $body:expr) => {{
        let core::ops::Range { start: mut $first, end } = $range;
        in_groups!(@ while 4, $most, $first, end, $width, $body);
        in_groups!(@ while 2, $most, $first, end, $width, $body);
        in_groups!(@ while 1, $most, $first, end, $width, $body);
    }};
    (@ while $size:literal, $most:expr, $first:ident, $end:ident, $width:ident, $body:expr) => {
        if const { $size <= $most } {
            while ($first..$end).len() >= $size {
                const $width: usize = $size;
                $body;
                $first += $size;
            }
        }
    };
}
pub(super) use in_groups;

/// The most lines that are worth taking together: in vectors, which have registers to spare.
pub const fn together<E: Entry>() -> usize {
    if size_of::<E::Part>() > size_of::<<E::Part as Lanes>::Scalar>() { 4 } else { 1 }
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
