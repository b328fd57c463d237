//! Sizes that cannot be done are errors.

use crate::support::engines;
use batchmat::{Batch, Engine, Strategy};

fn none(n: usize) -> Batch<f32, Vec<f32>> {
    Batch::new(Vec::new(), n).unwrap()
}

#[test]
fn each_limit_is_named() {
    let message = |strategy, n| {
        let engine = Engine::builder().strategy(strategy).build().unwrap();
        engine.invert_in_place(&mut none(n)).unwrap_err().to_string()
    };
    assert_eq!(message(Strategy::Warp, 33), "the strategy `warp` takes n from 1 to 32, not 33");
    assert_eq!(
        message(Strategy::Auto, 1 << 21),
        "an inverse takes n from 1 to 1048576, not 2097152"
    );
    let product = batchmat::multiply(&none(1 << 16), &none(1 << 16), &mut none(1 << 16));
    assert_eq!(
        product.unwrap_err().to_string(),
        "a matrix may have up to 1073741824 elements here, which 65536x65536 passes"
    );
}

#[test]
fn an_empty_batch_needs_no_memory_at_any_size() {
    for engine in engines() {
        assert_eq!(engine.invert_in_place(&mut none(1 << 20)).unwrap().statuses(), []);
        assert_eq!(engine.determinant(&none(1 << 20), &mut []).unwrap().statuses(), []);
        let report = engine.similarity(&none(1 << 15), &none(1 << 15), &mut none(1 << 15));
        assert_eq!(report.unwrap().statuses(), []);
    }
}

#[cfg(feature = "cuda")]
#[test]
fn a_plan_that_no_device_can_hold_is_an_error() {
    use batchmat::Error;
    use batchmat::cuda::{Device, InvertPlan, SolvePlan};

    let device = Device::new(0).unwrap();
    let out_of_memory = |error| matches!(error, Error::Cuda { code: 2, .. });
    assert!(out_of_memory(InvertPlan::<f64>::new(&device, 1 << 20, usize::MAX).unwrap_err()));
    assert!(out_of_memory(SolvePlan::<f32>::new(&device, 1 << 20, 1, 1).unwrap_err()));
}
