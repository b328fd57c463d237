//! `batchmat bench`: times operations beside a plain copy and cuBLAS, and checks what it times.

mod auto;
mod chart;
mod check;
mod cpu;
#[cfg(feature = "cuda")]
mod cuda;
mod engine;
mod operation;
mod options;
mod plots;
mod row;
mod table;
mod workload;

pub use options::Options;

use crate::Outcome;
use crate::console::{note, print, progress_bar};
use anyhow::{Context, Result, ensure};
use batchmat::{Backend, Engine, Real, Strategy};
use indicatif::ProgressBar;
use operation::Operation;
use options::{Amount, Dtype};
use row::{Case, Row};
use std::fs;
use table::Format;
use workload::{Memory, Workload};

/// An opened back end.
enum Target {
    Cpu(cpu::Bench),
    #[cfg(feature = "cuda")]
    Cuda(Box<cuda::Bench>),
}

impl Target {
    fn open(backend: Backend, options: &Options) -> Result<Self> {
        let open = |backend| Engine::builder().backend(backend).threads(1).build();
        let engine = match backend {
            // The benchmark's data lies on the device, so here `auto` prefers a GPU.
            Backend::Auto => open(Backend::Cuda).or_else(|_| open(Backend::Cpu))?,
            // In a build without CUDA, this is the error that says how to get it.
            chosen => open(chosen)?,
        };
        match engine.backend() {
            #[cfg(feature = "cuda")]
            Backend::Cuda => Ok(Self::Cuda(cuda::Bench::open()?.into())),
            _ => cpu::Bench::open(options).map(Self::Cpu),
        }
    }

    fn profile(&self) -> &Profile {
        match self {
            Self::Cpu(bench) => &bench.profile,
            #[cfg(feature = "cuda")]
            Self::Cuda(bench) => &bench.profile,
        }
    }

    fn measure<T: Real>(
        &self,
        workload: &mut Workload<'_, T>,
        options: &Options,
    ) -> Result<Vec<Row>> {
        match self {
            Self::Cpu(bench) => bench.measure(workload, options),
            #[cfg(feature = "cuda")]
            Self::Cuda(bench) => bench.measure(workload, options),
        }
    }
}

/// What the sweep needs to know of a back end.
struct Profile {
    backend: Backend,
    hardware: String,
    /// False under the simulator, which gives counts.
    has_times: bool,
    default_amounts: Vec<Amount>,
}

/// Cases that share a back end, an operation, a type and an amount, and so their buffers.
struct Sweep<'a> {
    target: &'a Target,
    cases: Vec<Case>,
}

pub fn run(options: &Options) -> Result<Outcome> {
    let targets = options.backend.iter().map(|&backend| Target::open(backend, options));
    let targets: Vec<_> = targets.collect::<Result<_>>()?;
    let sweeps = plan(&targets, options)?;
    ensure!(
        !options.check_auto || targets.iter().all(|target| target.profile().has_times),
        "--check-auto needs times, and the simulator gives none"
    );
    if let Some(folder) = &options.plots {
        fs::create_dir_all(folder)
            .with_context(|| format!("cannot create {}", folder.display()))?;
    }

    let format = if options.csv { Format::Csv } else { Format::Table };
    format.start()?;
    let progress = progress_bar(sweeps.iter().map(|sweep| sweep.cases.len()).sum());
    let mut rows = Vec::new();
    for sweep in &sweeps {
        progress.suspend(|| format.start_section(sweep.target.profile(), &sweep.cases[0]))?;
        rows.extend(match sweep.cases[0].dtype {
            Dtype::F32 => sweep.run::<f32>(options, format, &progress)?,
            Dtype::F64 => sweep.run::<f64>(options, format, &progress)?,
        });
        // After each sweep, so that a run that is cut short leaves plots too.
        if let Some(folder) = &options.plots {
            plots::draw(folder, sweep.target.profile(), &rows)?;
        }
    }
    drop(progress);
    if !options.check_auto {
        return Ok(Outcome::AllOk);
    }
    let (verdict, outcome) = auto::judge(&rows);
    if options.csv {
        note(verdict);
    } else {
        print(format!("\n{verdict}"))?;
    }
    Ok(outcome)
}

fn plan<'a>(targets: &'a [Target], options: &Options) -> Result<Vec<Sweep<'a>>> {
    ensure!(
        options.strategies() == [Strategy::Auto]
            || options.operations().contains(&Operation::Invert),
        "only the inverse has strategies to choose or to check; add `invert` to --operations"
    );
    let mut sweeps = Vec::new();
    for target in targets {
        let Profile { backend, default_amounts, .. } = target.profile();
        for amount in options.amounts_or(default_amounts.clone()) {
            for &operation in options.operations() {
                let sizes = options.sizes(operation)?;
                for &dtype in &options.dtypes {
                    let cases =
                        sizes.iter().map(|&n| Case::new(*backend, operation, dtype, n, &amount));
                    sweeps.push(Sweep { target, cases: cases.collect::<Result<_>>()? });
                }
            }
        }
    }
    sweeps.retain(|sweep| !sweep.cases.is_empty());
    ensure!(!sweeps.is_empty(), "that strategy takes none of the default sizes; give --sizes");
    Ok(sweeps)
}

impl Sweep<'_> {
    fn run<T: Real>(
        &self,
        options: &Options,
        format: Format,
        progress: &ProgressBar,
    ) -> Result<Vec<Row>> {
        let mut memory = Memory::<T>::new(&self.cases)?;
        let mut all = Vec::new();
        for case in &self.cases {
            progress.set_message(case.to_string());
            let rows = self.target.measure(&mut memory.load(case), options);
            let rows = rows.with_context(|| format!("cannot measure {case}"))?;
            progress.suspend(|| format.rows(&rows))?;
            progress.inc(1);
            all.extend(rows);
        }
        Ok(all)
    }
}
