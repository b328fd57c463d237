//! An operand of a job, as untyped memory.

/// The memory `M` of an operand.
#[derive(Debug)]
pub struct Bound<M> {
    pub(crate) memory: M,
    pub(crate) count: usize,
    pub(crate) item_bytes: usize,
    pub(crate) is_shared: bool,
}

impl<M> Bound<M> {
    pub(crate) fn new<X>(count: usize, memory: M) -> Self {
        Self { memory, count, item_bytes: size_of::<X>(), is_shared: false }
    }
}

/// Items in host memory.
#[derive(Debug)]
pub enum HostItems<'a> {
    Read(&'a [u8]),
    Written(&'a mut [u8]),
}

impl HostItems<'_> {
    #[inline(always)]
    pub(crate) fn bytes(&self) -> &[u8] {
        match self {
            Self::Read(bytes) => bytes,
            Self::Written(bytes) => bytes,
        }
    }
}
