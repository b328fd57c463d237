//! Moves records that lie end to end into SIMD lanes, and back.

use super::prefetch::fetch_near;
use super::strided::{Strided, starts};
use super::vector::{MAX_LEN, Vector, transpose, with_features};

/// Reads `count` records of `lanes.len()` elements. Spare lanes repeat the last.
#[inline(always)]
pub fn load<V: Vector>(
    records: &[V::Scalar],
    count: usize,
    lanes: &mut [V],
    progress: impl Fn(usize),
) {
    let len = lanes.len();
    let rows = Strided::new(records, count, len, len);
    for start in starts::<V>(len) {
        progress(start);
        let tile = rows.load_transposed::<V>(0, start);
        for (column, &vector) in tile[..V::LEN].iter().enumerate() {
            if column < len {
                lanes[start + column] = vector;
            }
        }
    }
}

/// The reverse of [`load`].
#[inline(always)]
pub fn store<V: Vector>(
    records: &mut [V::Scalar],
    count: usize,
    lanes: &[V],
    progress: impl Fn(usize),
) {
    let len = lanes.len();
    let mut rows = Strided::new(records, count, len, len);
    for start in starts::<V>(len) {
        progress(start);
        let mut tile = [V::zeroed(); MAX_LEN];
        for column in 0..V::LEN {
            tile[column] = lanes[start + column.min(len - 1)];
        }
        let tile = transpose(tile);
        for lane in 0..V::LEN {
            rows.store(lane, start, tile[lane]);
        }
    }
}

/// Puts one record in every lane. It needs none of the vector's instructions.
pub fn splat<V: Vector>(record: &[V::Scalar], lanes: &mut [V]) {
    for (vector, &number) in lanes.iter_mut().zip(record) {
        vector.lanes_mut().fill(number);
    }
}

/// Asks for as much of a later pack as the square at each start takes of this one.
#[inline(always)]
pub fn fetching<V: Vector>(records: *const V::Scalar, len: usize) -> impl Fn(usize) {
    #[inline(always)]
    move |start| fetch_near(records.wrapping_add(start * V::LEN), V::LEN * V::LEN.min(len))
}

/// [`load`], compiled once for every length.
#[inline(never)]
pub fn load_any<V: Vector>(records: &[V::Scalar], count: usize, lanes: &mut [V]) {
    // SAFETY: see `Vector`.
    unsafe { with_features!(V, load(records, count, lanes, |_| ())) }
}

/// The reverse of [`load_any`].
#[inline(never)]
pub fn store_any<V: Vector>(records: &mut [V::Scalar], count: usize, lanes: &[V]) {
    // SAFETY: see `Vector`.
    unsafe { with_features!(V, store(records, count, lanes, |_| ())) }
}

/// [`load`] for a record per lane, whose length is a constant.
#[inline(always)]
pub fn load_whole<V: Vector>(records: &[V::Scalar], lanes: &mut [V], progress: impl Fn(usize)) {
    if divides_a_vector::<V>(lanes.len()) {
        progress(0);
        load_short(records, lanes)
    } else {
        load(records, V::LEN, lanes, progress)
    }
}

/// The reverse of [`load_whole`].
#[inline(always)]
pub fn store_whole<V: Vector>(records: &mut [V::Scalar], lanes: &[V], progress: impl Fn(usize)) {
    if divides_a_vector::<V>(lanes.len()) {
        progress(0);
        store_short(records, lanes)
    } else {
        store(records, V::LEN, lanes, progress)
    }
}

/// Whether a vector holds several whole records, so that a pack takes fewer loads and shuffles.
#[inline(always)]
const fn divides_a_vector<V: Vector>(len: usize) -> bool {
    len < V::LEN && len.is_power_of_two()
}

#[inline(always)]
fn load_short<V: Vector>(records: &[V::Scalar], lanes: &mut [V]) {
    let (len, mut tile) = (lanes.len(), [V::zeroed(); MAX_LEN]);
    let vectors = Strided::new(records, len, V::LEN, V::LEN);
    for v in 0..len {
        tile[v] = vectors.load(v, 0);
    }
    for _ in 0..len.ilog2() {
        let old = tile;
        for v in 0..len / 2 {
            [tile[v], tile[v + len / 2]] = old[2 * v].deinterleave(old[2 * v + 1]);
        }
    }
    lanes.copy_from_slice(&tile[..len]);
}

#[inline(always)]
fn store_short<V: Vector>(records: &mut [V::Scalar], lanes: &[V]) {
    let (len, mut tile) = (lanes.len(), [V::zeroed(); MAX_LEN]);
    tile[..len].copy_from_slice(lanes);
    for _ in 0..len.ilog2() {
        let old = tile;
        for v in 0..len / 2 {
            [tile[2 * v], tile[2 * v + 1]] = old[v].interleave(old[v + len / 2]);
        }
    }
    let mut vectors = Strided::new(records, len, V::LEN, V::LEN);
    for v in 0..len {
        vectors.store(v, 0, tile[v]);
    }
}
