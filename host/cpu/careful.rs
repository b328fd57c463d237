//! The careful path on the CPU: doubtful matrices are gathered, one to a lane of `f64`.

use crate::job::Job;
use crate::precision::Precision;
use crate::simd::vector::{MAX_LEN, Vector, scalars, scalars_mut};
use crate::{Real, Result, Status, memory};
use batchmat_math::careful::{InPlace, Question, Records, decide, room_len};
use batchmat_math::group::Solo;
use batchmat_math::operand::{INPUTS, List, OUTPUT, Operand};
use batchmat_math::rules::{MEDIUM, Outcome};

/// Beyond this many entries in a record, empty lanes would cost too much memory.
const LARGEST_GATHERED: usize = 1 << 14;
/// The statuses that are searched at once.
const RUN: usize = 64;

/// Decides the doubtful matrices of the job.
///
/// # Safety
/// The CPU supports `V`.
pub unsafe fn settle<V: Vector<Scalar = f64>>(job: &mut Job<'_>) -> Result<()> {
    let Some(question) = job.task.problem.op.question() else { return Ok(()) };
    let mut doubtful = Vec::new();
    for (run, statuses) in job.statuses.chunks(RUN).enumerate() {
        if statuses.iter().fold(false, |any, &status| any | (status == Status::IllConditioned)) {
            let is_doubtful = |&index: &usize| statuses[index] == Status::IllConditioned;
            doubtful.extend((0..statuses.len()).filter(is_doubtful).map(|index| run * RUN + index));
        }
    }
    let is_small = job.task.n() <= MEDIUM && job.task.operands()[OUTPUT].stride <= LARGEST_GATHERED;
    let run = match (job.task.precision, V::LEN > 1 && is_small && doubtful.len() > 1) {
        (Precision::Single, true) => in_lanes::<V, f32>,
        (Precision::Double, true) => in_lanes::<V, f64>,
        (Precision::Single, false) => one_by_one::<V, f32>,
        (Precision::Double, false) => one_by_one::<V, f64>,
    };
    // SAFETY: the caller has checked the CPU.
    unsafe { run(job, question, &doubtful) }
}

/// Calls [`decide`] on lanes `W`, with the instruction set of `V`. It is compiled once for both types.
///
/// # Safety
/// The CPU supports `V` and `W`.
#[inline(never)]
unsafe fn decide_with<V: Vector, W: Vector<Scalar = f64>>(
    job: &Job<'_>,
    question: Question,
    records: &mut impl Records<W>,
    room: &mut [W],
) -> Outcome<W> {
    let (n, limit, is_single) =
        (job.task.n(), job.task.problem.limit(), job.task.precision == Precision::Single);
    assert!(room.len() >= room_len(n));
    // SAFETY: the caller has checked the CPU, and the room is long enough.
    unsafe {
        V::with_features(
            #[inline(always)]
            || decide((Solo, n), (question, limit), is_single, records, room.as_mut_ptr()),
        )
    }
}

/// The compiler's vectors then run down the columns of one matrix.
unsafe fn one_by_one<V: Vector, T: Real>(
    job: &mut Job<'_>,
    question: Question,
    doubtful: &[usize],
) -> Result<()> {
    let mut room = memory::zeroed::<f64>(room_len(job.task.n()))?;
    for &index in doubtful {
        // SAFETY: the matrix is within the job, and the caller has checked the CPU.
        let outcome = unsafe {
            let mut records = InPlace::new(job.arrays::<T>(), job.operands(), index);
            decide_with::<V, f64>(job, question, &mut records, &mut room)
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
    let mut operands = job.operands();
    if question == Question::Regularity {
        operands[OUTPUT] = Operand::NONE;
    }
    let positions = operands.map(|operand| {
        let entries = (0..operand.rows).flat_map(|i| (0..operand.columns).map(move |j| (i, j)));
        entries.map(|(i, j)| operand.position(i, j)).collect::<Vec<_>>()
    });
    let mut room = memory::zeroed::<V>(room_len(job.task.n()))?;
    let mut gathered = Gathered::<V> {
        entries: positions.each_ref().map(|positions| bytemuck::zeroed_vec(positions.len())),
        columns: operands.map(|operand| operand.columns),
    };
    for indices in doubtful.chunks(V::LEN) {
        // Spare lanes repeat the last matrix.
        let index: [usize; MAX_LEN] =
            std::array::from_fn(|lane| indices[lane.min(indices.len() - 1)]);
        for o in (0..INPUTS).filter(|&o| !positions[o].is_empty()) {
            for lane in 0..V::LEN {
                let record = &job.input::<T>(o)[operands[o].start(index[lane])..];
                for (entry, &position) in scalars_mut(&mut gathered.entries[o])
                    .chunks_exact_mut(V::LEN)
                    .zip(&positions[o])
                {
                    entry[lane] = record[position].to_f64();
                }
            }
        }
        // SAFETY: the caller has checked the CPU.
        let outcome = unsafe { decide_with::<V, V>(job, question, &mut gathered, &mut room) };
        for (lane, &index) in indices.iter().enumerate() {
            let record = &mut job.output::<T>()[operands[OUTPUT].start(index)..];
            for (entry, &position) in
                scalars(&gathered.entries[OUTPUT]).chunks_exact(V::LEN).zip(&positions[OUTPUT])
            {
                record[position] = T::narrowed(entry[lane]);
            }
            job.report(
                index,
                Outcome { code: outcome.code.lanes()[lane], error: outcome.error.lanes()[lane] },
            );
        }
    }
    Ok(())
}

/// Row-major copies of the operands.
struct Gathered<V> {
    entries: List<Vec<V>>,
    columns: List<usize>,
}

impl<V: Vector> Records<V> for Gathered<V> {
    #[inline(always)]
    fn get(&self, input: usize, i: usize, j: usize) -> V {
        self.entries[input][i * self.columns[input] + j]
    }

    #[inline(always)]
    fn set(&mut self, mask: V::Mask, i: usize, j: usize, value: V) {
        let entry = &mut self.entries[OUTPUT][i * self.columns[OUTPUT] + j];
        *entry = V::blend(mask, value, *entry);
    }
}
