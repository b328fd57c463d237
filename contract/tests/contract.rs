//! The contract on the CPU, and the reference that it is held against.

use std::path::Path;

use batchmat::{Backend, Engine, EngineBuilder};
use batchmat_contract::{
    Arithmetic, Call, Checker, DEFAULT_LIMIT, Engines, FAMILIES, Findings, Matrix, Precision,
    Problem, Recipe, Reference,
};
use rand::SeedableRng;
use rand::rngs::StdRng;

/// Sizes on both sides of each change of tile.
const LARGE_SIZES: [usize; 9] = [33, 34, 40, 48, 64, 65, 97, 128, 140];

fn cpu() -> EngineBuilder {
    Engine::builder().backend(Backend::Cpu)
}

/// Checks every call at every size. The reference is slow, so larger sizes get fewer problems.
fn hold(settings: EngineBuilder, limit: f64, precision: Precision) {
    let (checker, mut findings) = (Checker::new(settings, limit), Findings::default());
    for n in (1..=32).chain(LARGE_SIZES) {
        let count = match n {
            ..=32 => FAMILIES.len() * (400 / (n * n)).clamp(1, 40),
            33..=65 => FAMILIES.len(),
            _ => FAMILIES.len() / 3,
        };
        checker.check(Call::ALL, &Recipe::batch(precision, n, count), &mut findings);
    }
    let name = format!("contract-{precision}-{limit}");
    findings.assert_clean(&Path::new(env!("CARGO_TARGET_TMPDIR")).join(name));
}

#[test]
fn the_contract_holds_in_f32() {
    hold(cpu(), DEFAULT_LIMIT, Precision::F32);
}

#[test]
fn the_contract_holds_in_f64() {
    hold(cpu(), DEFAULT_LIMIT, Precision::F64);
}

#[test]
fn the_contract_holds_under_a_lower_limit() {
    hold(cpu().tolerance(1e-5), 1e-5, Precision::F32);
}

/// Rare problems, each of which once broke one clause.
#[test]
fn the_contract_holds_on_rare_problems() {
    let (checker, mut findings) = (Checker::new(cpu(), DEFAULT_LIMIT), Findings::default());
    for text in include_str!("rare.txt").split("\n\n") {
        checker.check(Call::ALL, &[text.parse().unwrap()], &mut findings);
    }
    findings.assert_clean(&Path::new(env!("CARGO_TARGET_TMPDIR")).join("rare"));
}

/// These need no reference, so there is time for enough of them to meet the rare bad rounding.
#[test]
fn no_large_laplacian_is_ok() {
    let family = *FAMILIES.iter().find(|family| family.name == "laplacian").unwrap();
    let (engines, mut rng) = (Engines::new(cpu()), StdRng::seed_from_u64(1));
    let mut passed = Vec::new();
    for (precision, n) in Precision::ALL.into_iter().flat_map(|p| [64, 130, 200].map(|n| (p, n))) {
        let is_singular = |problem: &Problem| problem.a.column_sum().amax() == 0.0;
        let recipes =
            (0..1_000_000 / (n * n)).map(|_| Recipe::random(family, precision, n, &mut rng));
        // New units take the rows' sums away from zero, and mostly round the entries.
        let problems = Vec::from_iter(recipes.map(|recipe| recipe.problem()).filter(is_singular));
        for &call in Call::ALL.iter().filter(|call| call.takes(&problems[0])) {
            let answers = engines.run(call, &Vec::from_iter(&problems), 0..1);
            let ok = answers.iter().filter(|answer| answer.status.is_ok()).count();
            passed.extend((ok > 0).then(|| format!("{call}, {precision}, n = {n}: {ok} are ok")));
        }
    }
    assert!(passed.is_empty(), "singular matrices passed:\n{}", passed.join("\n"));
}

#[test]
fn the_reference_knows_an_inverse_and_its_errors() {
    let exact = |text: &str| Reference::new(&text.parse().unwrap(), Arithmetic::Exact);
    let reference = exact("f64 cycle\n0 2 0 | 1\n0 3 4 | 1\n0.5 0 0 | 1").unwrap();
    let mut x = Matrix::from_row_slice(3, 3, &[0.0, 0.0, 2.0, 0.5, 0.0, 0.0, -0.375, 0.25, 0.0]);
    assert_eq!(reference.error_of_inverse(&x), 0.0);
    x[(0, 1)] = 1e-200;
    assert_eq!(reference.error_of_inverse(&x), 0.5e-200);
    assert!(!reference.is_nearly_singular());
    assert!(exact("f32 equal rows\n5000 5001 | 1\n5000 5001 | 1").is_none());
    let one_block = "f32 one block\n1 1 0 | 1\n1 1.0000001 0 | 1\n0 0 1 | 1";
    assert!(exact(one_block).unwrap().is_nearly_singular());
}

#[test]
fn long_arithmetic_agrees_with_exact() {
    for problem in
        [6, 14, 33].into_iter().flat_map(|n| Recipe::batch(Precision::F64, n, FAMILIES.len()))
    {
        let [exact, long] = [Arithmetic::Exact, Arithmetic::Long].map(|arithmetic| {
            Reference::new(&problem, arithmetic).filter(|found| !found.is_nearly_singular())
        });
        assert_eq!(exact.is_some(), long.is_some(), "{problem}");
        let distance = exact.zip(long).map_or(0.0, |(exact, long)| exact.distance(&long));
        assert!(distance < 1e-30, "{distance:e} apart:\n{problem}");
    }
}

#[test]
fn a_printed_problem_reads_back() {
    for problem in Recipe::batch(Precision::F32, 4, 100) {
        let text = problem.to_string();
        assert_eq!(text.parse::<Problem>().unwrap().to_string(), text);
    }
}
