//! What is known of a GPU, in a type that a build without CUDA has too.

/// A GPU that the driver offers.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct DeviceInfo {
    /// The driver's number for it.
    pub ordinal: usize,
    /// The product's name.
    pub name: String,
    /// Its memory.
    pub memory_bytes: usize,
    /// The major and minor compute capability.
    pub capability: (u32, u32),
}
