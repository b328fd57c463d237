//! NumPy's broadcasting, over the dimensions before those of a matrix.

/// The shape to which both stretch, if they agree.
pub fn common_shape(one: &[usize], other: &[usize]) -> Option<Vec<usize>> {
    let length = |back| match (from_end(one, back), from_end(other, back)) {
        (1, length) | (length, 1) => Some(length),
        (one, other) => (one == other).then_some(one),
    };
    (0..one.len().max(other.len())).rev().map(length).collect()
}

fn from_end(shape: &[usize], back: usize) -> usize {
    shape.iter().rev().nth(back).copied().unwrap_or(1)
}

/// Which of an input's matrices each item of the batch takes.
pub struct Stretch {
    /// The length and the input's stride of each dimension of the batch that is not 1, the last first.
    axes: Vec<(usize, usize)>,
}

impl Stretch {
    pub fn new(own: &[usize], batch: &[usize]) -> Self {
        let (mut axes, mut stride) = (Vec::new(), 1);
        for back in (0..batch.len()).filter(|&back| from_end(batch, back) != 1) {
            let own = from_end(own, back);
            axes.push((from_end(batch, back), if own == 1 { 0 } else { stride }));
            stride *= own;
        }
        Self { axes }
    }

    /// Whether any matrix serves several items.
    pub fn repeats(&self) -> bool {
        self.axes.iter().any(|&(_, stride)| stride == 0)
    }

    /// How many items in a row take the same matrix.
    pub fn run(&self) -> usize {
        self.axes.iter().take_while(|&&(_, stride)| stride == 0).map(|(length, _)| length).product()
    }

    /// Whether an item ever takes an earlier matrix than the one before it.
    pub fn goes_back(&self) -> bool {
        self.axes.iter().skip_while(|&&(_, stride)| stride == 0).any(|&(_, stride)| stride == 0)
    }

    /// The matrices of the items from `first` on.
    pub fn matrices(&self, mut first: usize) -> impl Iterator<Item = usize> {
        let (mut indices, mut matrix) = (Vec::new(), 0);
        for &(length, stride) in &self.axes {
            indices.push(first % length);
            (matrix, first) = (matrix + first % length * stride, first / length);
        }
        std::iter::repeat_with(move || {
            let current = matrix;
            for (index, &(length, stride)) in indices.iter_mut().zip(&self.axes) {
                (*index, matrix) = (*index + 1, matrix + stride);
                if *index < length {
                    break;
                }
                (*index, matrix) = (0, matrix - length * stride);
            }
            current
        })
    }
}
