//! The contract on the GPU. The simulator is slow, so this takes a small sample.

use std::path::Path;

use batchmat::{Backend, Engine};
use batchmat_contract::{
    Call, Checker, DEFAULT_LIMIT, Engines, Findings, Precision, Problem, Recipe,
};

/// A batch for each type and size, with two right-hand sides.
fn samples(sizes: &[usize]) -> impl Iterator<Item = Vec<Problem>> {
    let two_sides =
        |problem: Problem| Problem { b: problem.b.columns(0, 2).into_owned(), ..problem };
    sizes.iter().flat_map(move |&n| {
        let count = (3000 / (n * n)).clamp(3, 126);
        Precision::ALL.map(|precision| {
            Recipe::batch(precision, n, count).into_iter().map(two_sides).collect()
        })
    })
}

fn engine_calls() -> Vec<Call> {
    Call::ALL.iter().copied().filter(|call| !call.is_method()).collect()
}

#[test]
fn the_contract_holds_on_the_gpu() {
    let checker = Checker::new(Engine::builder().backend(Backend::Cuda), DEFAULT_LIMIT);
    let mut findings = Findings::default();
    for problems in samples(&[2, 6, 11, 33, 40]) {
        checker.check(&engine_calls(), &problems, &mut findings);
    }
    findings.assert_clean(&Path::new(env!("CARGO_TARGET_TMPDIR")).join("contract-on-gpu"));
}

#[test]
fn the_gpu_gives_the_same_bits_statuses_and_estimates() {
    let engines = [Backend::Cpu, Backend::Cuda].map(|b| Engines::new(Engine::builder().backend(b)));
    let mut differences = Vec::new();
    for problems in samples(&[1, 3, 5, 8, 9, 16, 17, 32]) {
        for call in engine_calls() {
            let problems = Vec::from_iter(problems.iter().filter(|problem| call.takes(problem)));
            if problems.is_empty() {
                continue;
            }
            let [cpu, gpu] = engines.each_ref().map(|each| each.run(call, &problems, 0..2));
            for ((problem, cpu), gpu) in problems.iter().zip(cpu).zip(gpu) {
                let (Problem { precision, family, .. }, n) = (problem, problem.n());
                let [on_cpu, on_gpu] = [&cpu, &gpu].map(|answer| (answer.status, answer.estimate));
                differences.extend((cpu != gpu).then(|| {
                    format!("{call}, {precision} {family}, n = {n}: CPU {on_cpu:?}, GPU {on_gpu:?}")
                }));
            }
        }
    }
    assert!(differences.is_empty(), "the back ends differ:\n{}", differences.join("\n"));
}
