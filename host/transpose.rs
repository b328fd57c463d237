//! Transposes records entry by entry.

/// Writes the transposes of the row-major matrices in `from`, which have this size.
pub(crate) fn transpose_each<T: Copy>(from: &[T], to: &mut [T], size: (usize, usize)) {
    #[inline(always)]
    fn run<T: Copy>(from: &[T], to: &mut [T], (rows, columns): (usize, usize)) {
        let len = rows * columns;
        for (from, to) in from.chunks_exact(len).zip(to.chunks_exact_mut(len)) {
            for j in 0..columns {
                for i in 0..rows {
                    to[j * rows + i] = from[i * columns + j];
                }
            }
        }
    }
    // At these sizes the loops would cost more than the copies.
    match size {
        (2, 2) => run(from, to, (2, 2)),
        (3, 3) => run(from, to, (3, 3)),
        (4, 4) => run(from, to, (4, 4)),
        _ => run(from, to, size),
    }
}
