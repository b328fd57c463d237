//! Fortran order, in which the entries of each matrix are spread over the whole file.

/// All the data of a file in Fortran order, handed out in C order.
pub struct FortranData {
    data: Vec<u8>,
    element_bytes: usize,
    axes: Vec<Axis>,
    /// The position in `data` of the next element.
    offset: usize,
}

struct Axis {
    length: usize,
    stride: usize,
    index: usize,
}

impl FortranData {
    pub fn new(data: Vec<u8>, element_bytes: usize, shape: &[usize]) -> Self {
        let axes = shape.iter().scan(1, |next_stride, &length| {
            let stride = *next_stride;
            *next_stride *= length;
            Some(Axis { length, stride, index: 0 })
        });
        Self { data, element_bytes, axes: axes.collect(), offset: 0 }
    }

    /// Goes to the element that has this `position` in C order.
    pub fn seek(&mut self, mut position: usize) {
        self.offset = 0;
        for axis in self.axes.iter_mut().rev() {
            (axis.index, position) = (position % axis.length, position / axis.length);
            self.offset += axis.index * axis.stride;
        }
    }

    /// Fills `raw` with the next elements.
    pub fn fill(&mut self, raw: &mut [u8]) {
        match self.element_bytes {
            1 => self.gather::<1>(raw),
            2 => self.gather::<2>(raw),
            4 => self.gather::<4>(raw),
            8 => self.gather::<8>(raw),
            _ => self.gather::<16>(raw),
        }
    }

    fn gather<const N: usize>(&mut self, raw: &mut [u8]) {
        let elements = self.data.as_chunks::<N>().0;
        for element in raw.as_chunks_mut::<N>().0 {
            *element = elements[self.offset];
            for axis in self.axes.iter_mut().rev() {
                axis.index += 1;
                self.offset += axis.stride;
                if axis.index < axis.length {
                    break;
                }
                axis.index = 0;
                self.offset -= axis.stride * axis.length;
            }
        }
    }
}
