//! Runs a launch: block after block, and in a block each warp until it reaches a barrier.

mod access;
mod collective;
mod profile;
mod race;
mod shadow;
mod traffic;
mod warp;

use std::sync::Arc;

use crate::alu::with_ieee_arithmetic;
use crate::config::CONFIG;
use crate::error::{Error, Result, fault};
use crate::lanes;
use crate::memory::{Allocation, Storage};
use crate::ptx::program::{Kernel, Kind, Reduce, Special};
use crate::tally::Traffic;
use profile::Profile;
use race::Races;
use warp::Warp;

pub struct Launch {
    pub kernel: Arc<Kernel>,
    pub grid: [u32; 3],
    pub block: [u32; 3],
    pub dynamic_shared: usize,
    pub parameters: Vec<u8>,
}

/// What the warps of the running block share.
struct Block<'a> {
    launch: &'a Launch,
    kernel: &'a Kernel,
    shared: Storage,
    shared_size: usize,
    /// The allocations used so far, to spare each access the global table and its lock.
    allocations: Vec<Arc<Allocation>>,
    races: Races,
    traffic: &'a mut Traffic,
    profile: Profile,
}

fn coordinates(index: u64, shape: [u32; 3]) -> [u64; 3] {
    let [x, y, _] = shape.map(u64::from);
    [index % x, index / x % y, index / x / y]
}

impl Launch {
    pub fn run(&self, traffic: &mut Traffic) -> Result {
        let kernel = &*self.kernel;
        let shared_size = kernel.static_shared + self.dynamic_shared;
        let mut block = Block {
            launch: self,
            kernel,
            shared: Storage::new(shared_size)?,
            shared_size,
            allocations: Vec::new(),
            races: Races::default(),
            traffic,
            profile: Profile { runs: vec![0; kernel.code.len()], sectors: 0, passes: 0 },
        };
        let threads = self.block.iter().product::<u32>() as usize;
        let mut warps: Vec<_> =
            (0..threads.div_ceil(32)).map(|index| Warp::new(kernel, index, threads)).collect();
        let blocks: u64 = self.grid.map(u64::from).iter().product();
        with_ieee_arithmetic(|| {
            (blocks.saturating_sub(CONFIG.last_blocks as u64)..blocks).try_for_each(|index| {
                let position = coordinates(index, self.grid);
                let place = |error: Error| {
                    error.at(format_args!("kernel {}, block {position:?}", kernel.name))
                };
                block.run(&mut warps, position).map_err(place)
            })
        })?;
        block.profile.append(self)
    }

    fn special(&self, special: Special, block: [u64; 3], thread: u64) -> u64 {
        match special {
            Special::Thread(axis) => coordinates(thread, self.block)[axis],
            Special::BlockShape(axis) => self.block[axis].into(),
            Special::Block(axis) => block[axis],
            Special::GridShape(axis) => self.grid[axis].into(),
            Special::Lane => thread % 32,
            Special::Warp => thread / 32,
            Special::LaneMask([below, same, above]) => {
                let bit = 1 << (thread % 32);
                u64::from(below) * (bit - 1)
                    + u64::from(same) * bit
                    + u64::from(above) * !(2 * bit - 1)
            }
            Special::DynamicSharedSize => self.dynamic_shared as u64,
        }
    }
}

impl Block<'_> {
    fn run(&mut self, warps: &mut [Warp], position: [u64; 3]) -> Result {
        self.shared.span(0, self.shared_size).1.fill(0);
        self.races.start_block();
        for warp in warps.iter_mut() {
            warp.start(self.kernel);
            for &(register, special) in &self.kernel.specials {
                let value =
                    |lane| self.launch.special(special, position, (32 * warp.index + lane) as u64);
                warp.registers[register as usize] = std::array::from_fn(value);
            }
        }
        loop {
            warps.iter_mut().try_for_each(|warp| warp.run(self))?;
            if warps.iter().all(|warp| warp.at_barrier.is_empty()) {
                return Ok(());
            }
            self.pass_barrier(warps)?;
        }
    }

    /// Releases the threads at a barrier, which by now are all that have not exited.
    fn pass_barrier(&mut self, warps: &mut [Warp]) -> Result {
        let code = &self.kernel.code;
        let (mut first, mut arrived, mut votes) = (None, 0, 0);
        for warp in warps.iter() {
            for &(pc, mask) in &warp.at_barrier {
                let [number, vote] =
                    [0, 1].map(|input| &warp.registers[code[pc].inputs[input] as usize]);
                let is_loose = matches!(code[pc].kind, Kind::Barrier { aligned: false, .. });
                for lane in lanes(mask) {
                    let identity = (number[lane] as u32, (!is_loose).then_some(pc));
                    let (expected, line) = *first.get_or_insert((identity, code[pc].line));
                    if identity != expected {
                        let (here, thread) = (code[pc].line, 32 * warp.index + lane);
                        return Err(fault!(
                            LAUNCH_FAILED,
                            "line {here}: divergent barrier: thread {thread} waits here and others at line {line}"
                        ));
                    }
                    arrived += 1;
                    votes += vote[lane] & 1;
                }
            }
        }
        for warp in warps {
            while let Some((pc, mask)) = warp.at_barrier.pop() {
                if let Kind::Barrier { reduce: Some(reduce), .. } = code[pc].kind {
                    let result = match reduce {
                        Reduce::All => (votes == arrived).into(),
                        Reduce::Any => (votes > 0).into(),
                        _ => votes,
                    };
                    warp.write(code[pc].outputs[0], mask, &[result; 32]);
                }
                warp.resume(pc + 1, mask);
            }
        }
        self.races.pass_barrier();
        Ok(())
    }
}
