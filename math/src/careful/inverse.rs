//! Writes an inverse in the user's units, and measures its errors there.

use super::judge::{GOOD, Nearness};
use super::written::Written;
use super::{Careful, Question, Records};
use crate::element::Element;
use crate::group::Group;
use crate::hint::opaque;
use crate::rules::{LIMIT, times_power_of_two};
use crate::tile::index;
use crate::{Lanes, Mask};

impl<V: Lanes<Scalar = f64>, S: Lanes<Scalar = f64>, G: Group> Careful<V, S, G> {
    #[inline(always)]
    pub(super) fn write_inverse<W: Element<Real = V>>(
        self,
        question: Question,
        near: Nearness<V>,
        records: &mut impl Records<V>,
        open: V::Mask,
    ) -> Written<V> {
        let Self { group, n, pitch, rows, columns, real: [mut sizes, ..], .. } = self;
        // The low parts have served their purpose.
        let ([y, x], mut asymmetry) = (self.inverse, V::of(0.0));
        self.afresh().rescale(y, [columns, rows], x);
        let size = self.size_of(
            #[inline(always)]
            |i| {
                let mut size = V::of(0.0);
                for j in 0..n {
                    size = size.or_size_of(self.rounded_up(x[j * pitch + i]));
                }
                sizes[i] = size;
                size
            },
        );
        for i in group.each(0..n) {
            if question == Question::Inverse {
                for j in 0..n {
                    records.set(open, i, j, x[j * pitch + i]);
                }
                continue;
            }
            for j in 0..i + 1 {
                // Of two twins, the one with the smaller factors has the smaller bound.
                let (own, twin) = (x[j * pitch + i], x[i * pitch + j]);
                let kept = V::select((columns[j] + rows[i]).less(columns[i] + rows[j]), twin, own);
                records.set(open, i, j, kept);
                records.set(open, j, i, kept);
                // The size of a subnormal difference would be zero.
                asymmetry = asymmetry.or_size_of((own - twin) / size);
            }
        }
        let shift = self.highest(rows);
        for i in group.each(0..n) {
            sizes[i] = times_power_of_two(sizes[i], -(columns[i] + shift));
        }
        // The largest entry of each row stands for all columns at once, but can overstate the
        // sensitivity n times. Where that may decide, the columns are then taken one by one.
        let exposure = near.inverse_exponent + near.inverse_exponent;
        let (mut written, mut is_rough) = (self.unwritten(near.errors), V::never());
        let mut worst = V::of(0.0);
        for turn in 0..opaque(n + 1) {
            let (vector, shift) = match turn {
                0 => (sizes, shift),
                _ => (y.from((turn - 1) * pitch), rows[turn - 1]),
            };
            let vectors = self.afresh().propagate::<W>(vector);
            let own = self.afresh().measure([size, V::of(0.5)], vectors, [shift, exposure]);
            if turn == 0 {
                let rough = own.errors.sensitivity;
                is_rough = near.radius.less(V::of(LIMIT))
                    & !rough.less(V::of(LIMIT / 2.0))
                    & rough.less(index::<V>(n) * V::of(GOOD));
                written = own;
            } else {
                worst = worst.or_size_of(own.errors.sensitivity);
            }
            if !is_rough.any() {
                break;
            }
        }
        written.errors.sensitivity = V::select(is_rough, worst, written.errors.sensitivity);
        let dropped = group.largest(asymmetry) * V::of(1.0 + LIMIT);
        Written { storing: written.storing + dropped, ..written }
    }
}
