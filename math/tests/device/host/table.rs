//! Evaluates a table of calls on both sides, and holds the GPU's results against references.

use batchmat::cuda::{Argument, DeviceBuffer, DeviceValue, Launch};
use math_on_device_kernels::{Sink, Value, Word};
use std::fmt::Debug;

/// Has `$check` compare the result of each call, named by its text, with what follows its arrow.
macro_rules! expect {
    ($row:ident.$check:ident; $($call:expr => $expected:expr),* $(,)?) => {{
        $($row.$check(stringify!($call), $expected);)*
    }};
}

/// How the GPU's bits compare with the host's.
#[derive(Clone, Copy, PartialEq)]
pub enum Bits {
    Same,
    SameButForNan,
    Free,
}

/// The calls of a table with their results, for one input. Each check removes its call.
#[derive(Default)]
pub struct Row {
    input: String,
    calls: Vec<(&'static str, Vec<Word>)>,
}

impl Sink for Row {
    fn label(&mut self, call: &'static str) {
        self.calls.push((call, Vec::new()));
    }

    fn word(&mut self, word: Word) {
        self.calls.last_mut().unwrap().1.push(word);
    }
}

/// Runs `table` on the host and as `kernel`, compares their bits, and gives the GPU's rows.
pub fn run<I: DeviceValue + Debug>(
    kernel: &str,
    table: fn(&I, &mut Row),
    inputs: &[I],
    bits: Bits,
) -> Vec<Row> {
    let mut rows: Vec<Row> = Vec::new();
    for input in inputs {
        rows.push(Row { input: format!("{input:?}"), calls: Vec::new() });
        table(input, rows.last_mut().unwrap());
    }
    let (count, width) = (rows.len(), rows[0].calls.iter().map(|call| call.1.len()).sum::<usize>());

    let (device, stream, kernel) = crate::load(kernel);
    let inputs = DeviceBuffer::from_slice(&device, inputs).unwrap();
    let mut words = DeviceBuffer::<u64>::zeroed(&device, count * width).unwrap();
    let arguments = [
        Argument::read(&inputs),
        Argument::value(&count),
        Argument::write(&mut words),
        Argument::value(&width),
    ];
    // SAFETY: the kernel evaluates the same table, so it writes `width` words per input.
    unsafe { kernel.launch(&stream, Launch::new(3, 64), arguments) }.unwrap();

    let mut words = words.to_vec().unwrap().into_iter();
    for Row { input, calls } in &mut rows {
        for (call, results) in calls {
            for (host, word) in results.iter_mut().zip(&mut words) {
                let gpu = match host {
                    Word::Single(_) => Word::Single(f32::from_bits(word as u32)),
                    Word::Double(_) => Word::Double(f64::from_bits(word)),
                    Word::Integer(_) => Word::Integer(word),
                };
                let both_nan = number(*host).is_nan() && number(gpu).is_nan();
                let free = bits == Bits::Free || bits == Bits::SameButForNan && both_nan;
                assert!(
                    free || host.bits() == word,
                    "{call} of {input}: host {host:?}, GPU {gpu:?}"
                );
                *host = gpu;
            }
        }
    }
    rows
}

fn number(word: Word) -> f64 {
    match word {
        Word::Single(x) => x.into(),
        Word::Double(x) => x,
        Word::Integer(x) => x as f64,
    }
}

fn words(value: impl Value) -> Vec<Word> {
    let mut row = Row::default();
    row.label("");
    value.put(&mut row);
    row.calls.remove(0).1
}

/// `expected`, rounded to the type of `actual`.
fn like(actual: Word, expected: Word) -> Word {
    match (actual, expected) {
        (Word::Single(_), Word::Double(x)) => Word::Single(x as f32),
        _ => expected,
    }
}

impl Row {
    /// The calls of two tables on the same input.
    pub fn and(mut self, other: Self) -> Self {
        self.calls.extend(other.calls);
        self
    }

    fn take_words(&mut self, call: &str) -> Vec<Word> {
        let letters = |text| str::bytes(text).filter(|byte| !byte.is_ascii_whitespace());
        let index = self.calls.iter().position(|(name, _)| letters(name).eq(letters(call)));
        self.calls.remove(index.unwrap_or_else(|| panic!("the table has no {call}"))).1
    }

    /// The result of the first `call` that is left.
    pub fn take(&mut self, call: &str) -> Vec<f64> {
        self.take_words(call).into_iter().map(number).collect()
    }

    /// Asserts that `call` gave `expected`, within `ulps`. Zeros and infinities are exact.
    #[track_caller]
    pub fn within_ulps(&mut self, call: &str, (expected, ulps): (impl Value, u64)) {
        self.compare_words(call, words(expected), ulps);
    }

    #[track_caller]
    pub fn exact(&mut self, call: &str, expected: impl Value) {
        self.compare_words(call, words(expected), 0);
    }

    #[track_caller]
    pub fn exact_entries(&mut self, call: &str, expected: impl Entries) {
        self.compare_words(call, expected.entries().into_iter().map(Word::Double).collect(), 0);
    }

    #[track_caller]
    fn compare_words(&mut self, call: &str, expected: Vec<Word>, ulps: u64) {
        let actual = self.take_words(call);
        let agree = |(&actual, &expected): (&Word, &Word)| match number(expected) {
            x if x.is_nan() => number(actual).is_nan(),
            x => {
                let ulps = if x == 0.0 || x.is_infinite() { 0 } else { ulps };
                actual.bits().abs_diff(like(actual, expected).bits()) <= ulps
            }
        };
        let right = actual.len() == expected.len() && actual.iter().zip(&expected).all(agree);
        assert!(right, "{call} of {}: {actual:?}, not {expected:?}", self.input);
    }

    /// Asserts that no number in `actual` is further than `limit` from the `expected` one.
    #[track_caller]
    pub fn assert_close(&self, call: &str, actual: &[f64], expected: &[f64], limit: f64) {
        let agree = |(a, e): (&f64, &f64)| match e.is_finite() {
            true => (a - e).abs() <= limit,
            false => a == e || a.is_nan() && e.is_nan(),
        };
        let right = actual.len() == expected.len() && actual.iter().zip(expected).all(agree);
        assert!(right, "{call} of {}: {actual:?}, not {expected:?} ± {limit:e}", self.input);
    }

    /// Asserts that every call has met a reference.
    #[track_caller]
    pub fn finish(self) {
        assert!(self.calls.is_empty(), "unchecked: {:?}", self.calls);
    }
}

/// A reference's numbers, row by row.
pub trait Entries {
    fn entries(self) -> Vec<f64>;
}

impl Entries for f64 {
    fn entries(self) -> Vec<f64> {
        vec![self]
    }
}

impl Entries for &nalgebra::DMatrix<f64> {
    fn entries(self) -> Vec<f64> {
        self.transpose().as_slice().to_vec()
    }
}

impl Entries for nalgebra::DMatrix<f64> {
    fn entries(self) -> Vec<f64> {
        (&self).entries()
    }
}

impl<E: Entries, const N: usize> Entries for [E; N] {
    fn entries(self) -> Vec<f64> {
        self.into_iter().flat_map(E::entries).collect()
    }
}
