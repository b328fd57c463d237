//! Indexing that always inlines.

/// Implements `Index` and `IndexMut` from the two references that they give.
#[doc(hidden)]
#[macro_export]
macro_rules! impl_index {
    (
        $(#[$doc:meta])* [$($generics:tt)*] $type:ty, $index:ty => $output:ty,
        |$this:ident, $at:pat_param| $shared:expr, $unique:expr
    ) => {
        $(#[$doc])*
        impl<$($generics)*> core::ops::Index<$index> for $type {
            type Output = $output;

            #[inline(always)]
            fn index(&self, at: $index) -> &$output {
                let ($this, $at) = (self, at);
                $shared
            }
        }

        impl<$($generics)*> core::ops::IndexMut<$index> for $type {
            #[inline(always)]
            fn index_mut(&mut self, at: $index) -> &mut $output {
                let ($this, $at) = (self, at);
                $unique
            }
        }
    };
}
