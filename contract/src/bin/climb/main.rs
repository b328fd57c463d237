//! Searches for ok results whose error is over their estimate, or checks one problem from a file.

mod mutate;

use std::path::Path;
use std::process::ExitCode;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use batchmat::{Backend, Engine};
use batchmat_contract::{
    Call, Checker, DEFAULT_LIMIT, FAMILIES, Findings, Precision, Problem, Recipe,
};
use rand::rngs::StdRng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

const USAGE: &str = "usage: climb FOLDER [SECONDS [SEED]], or climb FOLDER FILE";

fn main() -> ExitCode {
    match run() {
        Ok(findings) => ExitCode::from(u8::from(!findings.is_clean())),
        Err(error) => {
            eprintln!("climb: {error:#}");
            ExitCode::from(2)
        }
    }
}

fn run() -> Result<Findings> {
    let arguments = Vec::from_iter(std::env::args().skip(1));
    let checker = Checker::new(Engine::builder().backend(Backend::Cpu).threads(1), DEFAULT_LIMIT);
    let (folder, seconds, seed) = match &arguments[..] {
        [_, file] if Path::new(file).is_file() => return replay(&checker, file),
        [folder] => (folder, "60", "0"),
        [folder, seconds] => (folder, &seconds[..], "0"),
        [folder, seconds, seed] => (folder, &seconds[..], &seed[..]),
        _ => bail!(USAGE),
    };
    let time = Duration::from_secs(seconds.parse::<u32>().context(USAGE)?.into());
    let rng = StdRng::seed_from_u64(seed.parse().context(USAGE)?);
    // The exact reference would take nearly all the time at larger sizes.
    let checker = checker.exact_up_to(12);
    let mut climber =
        Climber { checker, rng, end: Instant::now() + time, findings: Findings::default() };
    climber.climb_until_the_end();

    let (findings, folder) = (climber.findings, Path::new(folder).join("climb"));
    if let Some((call, problem)) = findings.worst() {
        println!("The worst problem, for {call}:\n{problem}");
    }
    println!("{findings}");
    findings.save(&folder).with_context(|| format!("cannot write {}", folder.display()))?;
    println!("The examples are in {}. `cargo xtask climb FILE` checks one.", folder.display());
    Ok(findings)
}

fn replay(checker: &Checker, file: &str) -> Result<Findings> {
    let problem = std::fs::read_to_string(file)?.parse().with_context(|| format!("in {file}"))?;
    let mut findings = Findings::default();
    checker.check(Call::ALL, &[problem], &mut findings);
    println!("{findings}");
    Ok(findings)
}

struct Climber {
    checker: Checker,
    rng: StdRng,
    end: Instant,
    findings: Findings,
}

impl Climber {
    /// Takes the calls and types in turn, and gives each range of sizes the same time.
    fn climb_until_the_end(&mut self) {
        let mut ranges = [1..=8, 9..=32, 33..=48, 33..=140].map(|sizes| (Duration::ZERO, sizes, 0));
        let climbs = |is_method: bool| {
            let calls = Call::ALL.iter().filter(|call| call.has_estimate());
            let calls = calls.filter(|call| is_method || !call.is_method());
            Vec::from_iter(
                calls.flat_map(|&call| Precision::ALL.map(|precision| (call, precision))),
            )
        };
        while Instant::now() < self.end {
            let least = ranges.iter_mut().min_by_key(|range| range.0);
            let (spent, sizes, turn) = least.expect("there are ranges");
            let (start, climbs) = (Instant::now(), climbs(sizes.contains(&1)));
            // Only a few large climbs fit in a short run, and they must not always be the first calls.
            let index =
                if *sizes.end() > 32 { self.rng.random_range(0..climbs.len()) } else { *turn };
            let (call, precision) = climbs[index % climbs.len()];
            let n = match Call::FIXED_SIZES.choose(&mut self.rng) {
                Some(&n) if call.is_method() => n,
                _ => self.rng.random_range(sizes.clone()),
            };
            self.climb(call, precision, n);
            (*spent, *turn) = (*spent + start.elapsed(), *turn + 1);
        }
    }

    /// Picks the best of some families' members, tunes its parameters, and then its entries.
    fn climb(&mut self, call: Call, precision: Precision, n: usize) {
        let steps = (16_000 / (n * n)).clamp(4, 200);
        let mut recipe = self.random_recipe(precision, n);
        let mut best = (with_one_side(&recipe), None);
        for step in 0..2 * steps {
            let next = match step < steps {
                true => self.random_recipe(precision, n),
                false => mutate::nearby_recipe(recipe, &mut self.rng),
            };
            if self.improve(call, &mut best, with_one_side(&next)) {
                recipe = next;
            }
        }
        let solves = call.solves();
        for _ in 0..4 * steps {
            let next = mutate::nearby_problem(&best.0, solves, &mut self.rng);
            self.improve(call, &mut best, next);
        }
    }

    fn random_recipe(&mut self, precision: Precision, n: usize) -> Recipe {
        let family = FAMILIES[self.rng.random_range(0..FAMILIES.len())];
        Recipe::random(family, precision, n, &mut self.rng)
    }

    /// Moves to `next` unless it is lower. Level moves count, since they cross plateaus.
    fn improve(&mut self, call: Call, best: &mut (Problem, Option<f64>), next: Problem) -> bool {
        if Instant::now() > self.end || !call.takes(&next) {
            return false;
        }
        let ratio = self.checker.check(&[call], std::slice::from_ref(&next), &mut self.findings);
        let is_no_lower = ratio >= best.1;
        if is_no_lower {
            *best = (next, ratio);
        }
        is_no_lower
    }
}

fn with_one_side(recipe: &Recipe) -> Problem {
    let problem = recipe.problem();
    Problem { b: problem.b.columns(0, 1).into_owned(), ..problem }
}
