//! The calls of an [`Engine`], as functions on one with the default settings.

use crate::*;
use std::sync::LazyLock;

pub(crate) static DEFAULT_ENGINE: LazyLock<Engine> = LazyLock::new(Engine::default);

/// Writes a function for each call. Its result is a [`Report`], unless another is given.
macro_rules! functions {
    (@result) => { Report };
    (@result $result:ty) => { $result };
    ($element:ident: $($(#[$more:meta])* $name:ident($($argument:ident: $type:ty),*) $(-> $result:ty)?;)*) => {$(
        #[doc = concat!("As [`Engine::", stringify!($name), "`], on the default engine.")]
        $(#[$more])*
        pub fn $name<T: $element>($($argument: $type),*) -> Result<functions!(@result $($result)?)> {
            DEFAULT_ENGINE.$name($($argument),*)
        }
    )*};
}

functions! {
    Field:
    ///
    /// ```
    /// use batchmat::Batch;
    ///
    /// // A flat slice and a run-time n make a batch too.
    /// let (a, mut x) = (vec![2.0f32, 0.0, 0.0, 4.0], vec![0.0; 4]);
    /// batchmat::invert(&Batch::new(&a, 2)?, &mut Batch::new(&mut x, 2)?)?.all_ok()?;
    /// assert_eq!(x, [0.5, 0.0, 0.0, 0.25]);
    /// # Ok::<(), batchmat::Error>(())
    /// ```
    invert(a: &(impl AsBatch<T> + ?Sized), x: &mut (impl AsBatchMut<T> + ?Sized));
    invert_in_place(matrices: &mut (impl AsBatchMut<T> + ?Sized));
    invert_symmetric(a: &(impl AsSymmetric<T> + ?Sized), x: &mut (impl AsSymmetricMut<T> + ?Sized));
    invert_symmetric_in_place(matrices: &mut (impl AsSymmetricMut<T> + ?Sized));

    solve(
        a: &(impl AsBatch<T> + ?Sized),
        b: &(impl AsBatch<T> + ?Sized),
        x: &mut (impl AsBatchMut<T> + ?Sized)
    );
    factor(a: &(impl AsBatch<T> + ?Sized)) -> (LuFactors<T>, Report);
    solve_factored(
        factors: &(impl Factors<T> + ?Sized),
        b: &(impl AsBatch<T> + ?Sized),
        x: &mut (impl AsBatchMut<T> + ?Sized)
    );
    determinant(a: &(impl AsBatch<T> + ?Sized), determinants: &mut [T]);
    log_determinant(a: &(impl AsBatch<T> + ?Sized), signs_and_logs: &mut [[T; 2]]);
    solve_symmetric(
        a: &(impl AsSymmetric<T> + ?Sized),
        b: &(impl AsBatch<T> + ?Sized),
        x: &mut (impl AsBatchMut<T> + ?Sized)
    );

    cholesky(a: &(impl AsSymmetric<T> + ?Sized)) -> (CholeskyFactors<T>, Report);
    cholesky_lower(a: &(impl AsSymmetric<T> + ?Sized), lower: &mut (impl AsBatchMut<T> + ?Sized));
    solve_definite(
        a: &(impl AsSymmetric<T> + ?Sized),
        b: &(impl AsBatch<T> + ?Sized),
        x: &mut (impl AsBatchMut<T> + ?Sized)
    );
    whiten(
        a: &(impl AsSymmetric<T> + ?Sized),
        b: &(impl AsBatch<T> + ?Sized),
        whitened: &mut (impl AsBatchMut<T> + ?Sized)
    );
    invert_definite(a: &(impl AsSymmetric<T> + ?Sized), x: &mut (impl AsSymmetricMut<T> + ?Sized));
    invert_definite_in_place(matrices: &mut (impl AsSymmetricMut<T> + ?Sized));
    determinant_definite(a: &(impl AsSymmetric<T> + ?Sized), determinants: &mut [T]);
    log_determinant_definite(a: &(impl AsSymmetric<T> + ?Sized), logarithms: &mut [T]);

    multiply(
        a: &(impl AsBatch<T> + ?Sized),
        b: &(impl AsBatch<T> + ?Sized),
        product: &mut (impl AsBatchMut<T> + ?Sized)
    );
    multiply_add(
        a: &(impl AsBatch<T> + ?Sized),
        b: &(impl AsBatch<T> + ?Sized),
        c: &(impl AsBatch<T> + ?Sized),
        result: &mut (impl AsBatchMut<T> + ?Sized)
    );
    multiply_add_in_place(
        a: &(impl AsBatch<T> + ?Sized),
        b: &(impl AsBatch<T> + ?Sized),
        c: &mut (impl AsBatchMut<T> + ?Sized)
    );
    similarity_add(
        a: &(impl AsBatch<T> + ?Sized),
        s: &(impl AsSymmetric<T> + ?Sized),
        q: &(impl AsSymmetric<T> + ?Sized),
        result: &mut (impl AsSymmetricMut<T> + ?Sized)
    );
    similarity_add_in_place(
        a: &(impl AsBatch<T> + ?Sized),
        s: &(impl AsSymmetric<T> + ?Sized),
        q: &mut (impl AsSymmetricMut<T> + ?Sized)
    );
    similarity(
        a: &(impl AsBatch<T> + ?Sized),
        s: &(impl AsSymmetric<T> + ?Sized),
        result: &mut (impl AsSymmetricMut<T> + ?Sized)
    );

    least_squares(
        a: &(impl AsBatch<T> + ?Sized),
        b: &(impl AsBatch<T> + ?Sized),
        x: &mut (impl AsBatchMut<T> + ?Sized)
    );
    qr(
        a: &(impl AsBatch<T> + ?Sized),
        q: &mut (impl AsBatchMut<T> + ?Sized),
        r: &mut (impl AsBatchMut<T> + ?Sized)
    );
    qr_upper(a: &(impl AsBatch<T> + ?Sized), r: &mut (impl AsBatchMut<T> + ?Sized));
    eigen(
        a: &(impl AsSymmetric<T> + ?Sized),
        values: &mut (impl AsBatchMut<T::Part> + ?Sized),
        vectors: &mut (impl AsBatchMut<T> + ?Sized)
    );
    eigenvalues(a: &(impl AsSymmetric<T> + ?Sized), values: &mut (impl AsBatchMut<T::Part> + ?Sized));
    svd(
        a: &(impl AsBatch<T> + ?Sized),
        u: &mut (impl AsBatchMut<T> + ?Sized),
        values: &mut (impl AsBatchMut<T::Part> + ?Sized),
        vh: &mut (impl AsBatchMut<T> + ?Sized)
    );
    singular_values(a: &(impl AsBatch<T> + ?Sized), values: &mut (impl AsBatchMut<T::Part> + ?Sized));
}

functions! {
    Real:
    invert_soa(a: &SoaBatch<T>, x: &mut SoaBatch<T>);
    invert_soa_in_place(matrices: &mut SoaBatch<T>);

    invert_mixed(sizes: &MixedSizes, a: &[T], x: &mut [T]);
    invert_mixed_in_place(sizes: &MixedSizes, matrices: &mut [T]);
    solve_mixed(sizes: &MixedSizes, a: &[T], b: &[T], x: &mut [T]);
    determinant_mixed(sizes: &MixedSizes, a: &[T], determinants: &mut [T]);
    log_determinant_mixed(sizes: &MixedSizes, a: &[T], signs_and_logs: &mut [[T; 2]]);
    multiply_mixed(sizes: &MixedSizes, a: &[T], r: &[T], z: &mut [T]);
}

/// As [`Engine::map`], on the default engine.
pub fn map<'a, T: Real, F: math::Map>(
    function: F,
    operands: impl MapOperands<F::Signature<T>, bound::HostItems<'a>>,
) -> Result<Report> {
    DEFAULT_ENGINE.map(function, operands)
}
