//! The careful path on the CPU: doubtful matrices are gathered, one to a lane of `f64`.

mod blocked;

use crate::job::Job;
use crate::precision::Precision;
use crate::simd::strided::starts;
use crate::simd::vector::{MAX_LEN, Vector, transpose, with_features};
use crate::{Real, Result, memory};
use batchmat_math::careful::{Definite, InPlace, Question, Records, decide, room_len};
use batchmat_math::group::Solo;
use batchmat_math::operand::{INPUTS, List, OUTPUT, Operand, Order, SOA_TILE};
use batchmat_math::rules::{MEDIUM, Outcome};
use blocked::{Blocked, WithBlocked};

/// Beyond this many entries in a record, empty lanes would cost too much memory.
const LARGEST_GATHERED: usize = 1 << 14;

/// Decides the doubtful matrices of the job, whose entries are `T`. Only if `LARGE` does it have blocked kernels.
///
/// # Safety
/// The CPU supports `V`.
pub unsafe fn settle<V: Vector<Scalar = f64>, T: Real, const LARGE: bool>(
    job: &mut Job<'_>,
) -> Result<()> {
    let Some(question) = job.task.problem.op.question() else { return Ok(()) };
    let doubtful = std::mem::take(&mut job.doubtful);
    let is_small = job.task.n() <= MEDIUM && job.task.operands()[OUTPUT].stride <= LARGEST_GATHERED;
    let run = if const { V::LEN > 1 } && is_small && doubtful.len() > 1 {
        in_lanes::<V, T>
    } else {
        one_by_one::<V, T, LARGE>
    };
    // SAFETY: the caller has checked the CPU.
    unsafe { run(job, question, &doubtful) }
}

/// Calls [`decide`] on entries `W` in strips `V`. It is compiled once for both stored types.
///
/// # Safety
/// The CPU supports `V`, and the `room` is as that asks.
#[inline(never)]
unsafe fn decide_with<V: Vector<Scalar = f64>, W: Vector<Scalar = f64>>(
    job: &Job<'_>,
    question: Question,
    records: &mut impl Records<W>,
    room: &mut [V],
) -> Outcome<W> {
    let (n, limit, is_single) =
        (job.task.n(), job.task.problem.limit(), job.task.precision == Precision::Single);
    // SAFETY: the caller's promise.
    unsafe {
        with_features!(
            V,
            decide::<W, V>(
                (Solo, n),
                (question, limit),
                is_single,
                records,
                room.as_mut_ptr().cast(),
            )
        )
    }
}

/// The vectors run down the columns of one matrix.
unsafe fn one_by_one<V: Vector<Scalar = f64>, T: Real, const LARGE: bool>(
    job: &mut Job<'_>,
    question: Question,
    doubtful: &[usize],
) -> Result<()> {
    let mut room = memory::zeroed::<V>(room_len(job.task.n(), V::LEN) / V::LEN)?;
    let is_blocked = job.task.precision == Precision::Single && job.task.n() > 2 * MEDIUM;
    let blocked = is_blocked.then(|| Blocked::<V>::new(job.task.n(), job.task.has_threads));
    let mut blocked = blocked.transpose()?;
    for &index in doubtful {
        // SAFETY: the matrix is within the job, and the caller has checked the CPU.
        let outcome = unsafe {
            let mut records = InPlace::new(job.arrays::<T>(), job.operands(), index);
            if const { LARGE && size_of::<T>() == size_of::<f32>() } {
                decide_with::<V, f64>(
                    job,
                    question,
                    &mut WithBlocked(records, blocked.as_mut()),
                    &mut room,
                )
            } else {
                decide_with::<V, f64>(job, question, &mut records, &mut room)
            }
        };
        job.report(index, outcome);
    }
    Ok(())
}

unsafe fn in_lanes<V: Vector<Scalar = f64>, T: Real>(
    job: &mut Job<'_>,
    question: Question,
    doubtful: &[usize],
) -> Result<()> {
    let operands = job.operands();
    // Of stored factors, only the matrix is read, and nothing is written.
    let mut lens =
        job.task.operands().map(|operand| operand.stride.min(operand.rows * operand.columns));
    lens[OUTPUT] *= usize::from(!matches!(
        question,
        Question::Regularity | Question::Definite(Definite::Factors)
    ));
    let mut room = memory::zeroed::<V>(room_len(job.task.n(), 1))?;
    let mut gathered = Gathered::<V> {
        entries: lens.map(bytemuck::zeroed_vec),
        operands: operands.map(|operand| {
            if job.task.is_soa { Operand { order: Order::Rows, ..operand } } else { operand }
        }),
    };
    let step = if job.task.is_soa { SOA_TILE } else { 1 };
    // SAFETY: the caller has checked the CPU.
    unsafe {
        with_features!(V, {
            for indices in doubtful.chunks(V::LEN) {
                // Spare lanes repeat the last matrix.
                let starts = |o: usize| {
                    std::array::from_fn(|lane| {
                        operands[o].start(indices[lane.min(indices.len() - 1)])
                    })
                };
                for o in 0..INPUTS {
                    gather(job.input::<T>(o), (starts(o), step), &mut gathered.entries[o]);
                }
                let outcome = decide_with::<V, V>(job, question, &mut gathered, &mut room);
                scatter(&gathered.entries[OUTPUT], (starts(OUTPUT), step), job.output::<T>());
                for (lane, &index) in indices.iter().enumerate() {
                    job.report(
                        index,
                        Outcome {
                            code: outcome.code.lanes()[lane],
                            error: outcome.error.lanes()[lane],
                        },
                    );
                }
            }
        });
    }
    Ok(())
}

/// Where each lane's record starts, and the distance between its elements.
type Places = ([usize; MAX_LEN], usize);

#[inline(always)]
fn gather<V: Vector<Scalar = f64>, T: Real>(
    array: &[T],
    (firsts, step): Places,
    entries: &mut [V],
) {
    if step > 1 || entries.len() < V::LEN {
        for (e, entry) in entries.iter_mut().enumerate() {
            for lane in 0..V::LEN {
                entry.lanes_mut()[lane] = array[firsts[lane] + e * step].to_f64();
            }
        }
        return;
    }
    for start in starts::<V>(entries.len()) {
        let mut square = [V::zeroed(); MAX_LEN];
        for lane in 0..V::LEN {
            for (wide, value) in
                square[lane].lanes_mut().iter_mut().zip(&array[firsts[lane] + start..][..V::LEN])
            {
                *wide = value.to_f64();
            }
        }
        entries[start..][..V::LEN].copy_from_slice(&transpose(square)[..V::LEN]);
    }
}

#[inline(always)]
fn scatter<V: Vector<Scalar = f64>, T: Real>(
    entries: &[V],
    (firsts, step): Places,
    array: &mut [T],
) {
    if step > 1 || entries.len() < V::LEN {
        for (e, entry) in entries.iter().enumerate() {
            for lane in 0..V::LEN {
                array[firsts[lane] + e * step] = T::narrowed(entry.lanes()[lane]);
            }
        }
        return;
    }
    for start in starts::<V>(entries.len()) {
        let mut square = [V::zeroed(); MAX_LEN];
        square[..V::LEN].copy_from_slice(&entries[start..][..V::LEN]);
        let square = transpose(square);
        for lane in 0..V::LEN {
            for (value, &wide) in
                array[firsts[lane] + start..][..V::LEN].iter_mut().zip(square[lane].lanes())
            {
                *value = T::narrowed(wide);
            }
        }
    }
}

/// Copies of the records, and their orders.
struct Gathered<V> {
    entries: List<Vec<V>>,
    operands: List<Operand>,
}

impl<V: Vector> Records<V> for Gathered<V> {
    #[inline(always)]
    fn get(&self, input: usize, i: usize, j: usize) -> V {
        self.entries[input][self.operands[input].position(i, j)]
    }

    #[inline(always)]
    fn set(&mut self, mask: V::Mask, i: usize, j: usize, value: V) {
        let entry = &mut self.entries[OUTPUT][self.operands[OUTPUT].position(i, j)];
        *entry = V::blend(mask, value, *entry);
    }
}
