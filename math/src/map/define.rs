//! The macro that makes a function fit for `map`.

/// Defines a generic function, and a unit struct that names it to `Engine::map` and `MapPlan`.
///
/// Each parameter is a `&` or `&mut` to an [`Item`](crate::Item). The function returns
/// [`Checks`](crate::Checks), or a [`Checked`](crate::Checked) result, which goes to one more operand.
/// There are at most 12 operands.
///
/// ```
/// use batchmat_math::{Checked, Checks, Number, SMatrix, SVector, SymMatrix, map};
///
/// map!(
///     pub struct Fit;
///
///     /// The least-squares solution of A x = b, by the normal equations.
///     pub fn fit<T: Number>(a: &SMatrix<T, 3, 2>, b: &SVector<T, 3>) -> Checked<SVector<T, 2>, T> {
///         SymMatrix::from_product(&a.transpose(), a).cholesky().solve(&(a.transpose() * *b))
///     }
/// );
///
/// // It is an ordinary function too.
/// let a = SMatrix::new([[1.0, 0.0], [0.0, 2.0], [0.0, 0.0]]);
/// assert_eq!(fit(&a, &SVector::new([3.0, 4.0, 5.0])).ok(), Ok(SVector::new([3.0, 2.0])));
/// ```
///
/// A reference cannot outlive the call:
///
/// ```compile_fail
/// # use batchmat_math::{Checks, Number, map};
/// map!(struct Keep; fn keep<T: Number>(x: &'static T) -> Checks<T> { Checks::new() });
/// ```
#[macro_export]
macro_rules! map {
    (
        $(#[$map_meta:meta])* $map_vis:vis struct $map:ident;
        $(#[$meta:meta])* $vis:vis fn $name:ident<$number:ident: $bound:path> $parameters:tt
        -> $checks:ident<$same:ident> $body:block
    ) => {
        $(#[$meta])*
        #[inline(always)]
        $vis fn $name<$number: $bound> $parameters -> $checks<$same> $body

        $crate::map!(@name $(#[$map_meta])* $map_vis $map, $name<$number> $parameters);
    };
    (
        $(#[$map_meta:meta])* $map_vis:vis struct $map:ident;
        $(#[$meta:meta])* $vis:vis fn $name:ident<$number:ident: $bound:path> $parameters:tt
        -> $checked:ident<$result:ty, $same:ident> $body:block
    ) => {
        $(#[$meta])*
        #[inline(always)]
        $vis fn $name<$number: $bound> $parameters -> $checked<$result, $same> $body

        $crate::map!(@name $(#[$map_meta])* $map_vis $map, $name<$number> $parameters $result);
    };
    (
        @name $(#[$meta:meta])* $vis:vis $map:ident,
        $name:ident<$number:ident>($($parameter:ident: $type:ty),* $(,)?) $($result:ty)?
    ) => {
        $(#[$meta])*
        #[doc = concat!("The name of `", stringify!($name), "` for `map`.")]
        #[derive(Clone, Copy, Debug)]
        $vis struct $map;

        const _: () = {
            #[inline(always)]
            fn call_with_arguments<$number: $crate::Number>(
                mut arguments: $crate::map::Arguments<'_, $number>,
            ) -> $crate::Checks<$number> {
                let mut checks = $crate::Checks::new();
                let _value = checks.take($name::<$number>($(arguments.take::<$type>()),*));
                $(*arguments.take::<&mut $result>() = _value;)?
                checks
            }

            const fn describe_the_operands<$number: $crate::Number>() -> &'static [$crate::map::Record] {
                const {
                    &[
                        $($crate::map::Record::of::<$number, $type>(
                            concat!("operand `", stringify!($parameter), "`")
                        ),)*
                        $($crate::map::Record::result::<$number, $result>())?
                    ]
                }
            }

            // SAFETY: the signature and the records are the function's.
            unsafe impl $crate::Map for $map {
                type Signature<$number: $crate::Real> = fn($($type,)* $(&mut $result)?);

                const NAME: &'static str = stringify!($map);
                const MODULE: &'static str = module_path!();
                const RECORDS: &'static [$crate::map::Record] = describe_the_operands::<f32>();

                #[inline(always)]
                unsafe fn call<$number: $crate::Number>(
                    records: &$crate::map::Records<$number>,
                ) -> $crate::Checks<$number> {
                    // SAFETY: the caller's promise.
                    call_with_arguments(unsafe { $crate::map::Arguments::new(records, Self::RECORDS) })
                }
            }

            assert!(
                <$map as $crate::Map>::RECORDS.len() <= $crate::map::MOST_OPERANDS,
                "a function for `map` has at most 12 operands; gather some with `item!`"
            );
        };
    };
}
