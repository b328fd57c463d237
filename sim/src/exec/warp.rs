//! One warp: its registers, and the scheduling of lanes that have diverged.

use super::Block;
use super::race::WarpOrder;
use crate::error::{Result, ensure, fault};
use crate::memory::POISON;
use crate::ptx::program::{Collective, Instruction, Kernel, Kind, Register, SINK, ZERO};
use crate::{Lanes, lanes};

/// Lanes that are at the same instruction: its index and their mask.
pub type Group = (usize, u32);

pub struct Warp {
    pub index: usize,
    pub registers: Vec<Lanes>,
    /// Each lane's local memory, one after the other.
    pub local: Vec<u8>,
    /// The lanes that exist and have not exited.
    pub alive: u32,
    pub at_barrier: Vec<Group>,
    pub at_collective: Vec<Group>,
    /// The inputs of the lanes that wait at a collective instruction.
    pub offered: [[u32; 32]; 4],
    pub order: WarpOrder,
    launched: u32,
    ready: Vec<Group>,
}

/// The mask of the lanes that pass `test`.
#[inline(always)]
pub fn mask_of(test: impl Fn(usize) -> bool) -> u32 {
    (0..32).fold(0, |mask, lane| mask | u32::from(test(lane)) << lane)
}

impl Warp {
    pub fn new(kernel: &Kernel, index: usize, threads: usize) -> Self {
        let mut registers = vec![[u64::from_le_bytes([POISON; 8]); 32]; kernel.registers];
        registers[ZERO as usize] = [0; 32];
        for &(register, bits) in &kernel.constants {
            registers[register as usize] = [bits; 32];
        }
        Self {
            index,
            registers,
            local: vec![0; 32 * kernel.local],
            alive: 0,
            at_barrier: Vec::new(),
            at_collective: Vec::new(),
            offered: [[0; 32]; 4],
            order: WarpOrder::default(),
            launched: mask_of(|lane| 32 * index + lane < threads),
            ready: Vec::new(),
        }
    }

    pub fn start(&mut self, kernel: &Kernel) {
        self.local.fill(POISON);
        self.alive = self.launched;
        self.resume(kernel.entry, self.alive);
    }

    /// Lets lanes go on from `pc`, together with any that are there already.
    pub fn resume(&mut self, pc: usize, mask: u32) {
        match self.ready.iter_mut().find(|group| group.0 == pc) {
            Some(group) => group.1 |= mask,
            None if mask != 0 => self.ready.push((pc, mask)),
            None => {}
        }
    }

    #[inline]
    pub fn write(&mut self, register: Register, mask: u32, values: &Lanes) {
        let target = &mut self.registers[register as usize];
        // Lanes that have exited never read their registers again.
        if mask == self.alive {
            *target = *values;
        } else if register != SINK {
            lanes(mask).for_each(|lane| target[lane] = values[lane]);
        }
    }

    /// Runs until every lane has exited or waits at a block barrier.
    pub fn run(&mut self, block: &mut Block) -> Result {
        let code = &block.kernel.code;
        let rank = |group: &Group| code[group.0].rank;
        while let Some(first) = (0..self.ready.len()).min_by_key(|&index| rank(&self.ready[index]))
        {
            let (mut pc, mask) = self.ready.swap_remove(first);
            let limit = self.ready.iter().map(rank).min().unwrap_or(u32::MAX);
            let outcome = self.run_group(block, &mut pc, mask, limit);
            outcome.map_err(|error| error.at(format_args!("line {}", code[pc].line)))?;
        }
        let Some(&(pc, mask)) = self.at_collective.first() else { return Ok(()) };
        let lane = mask.trailing_zeros() as usize;
        Err(fault!(
            LAUNCH_FAILED,
            "line {}: deadlock: thread {} waits for lanes {:#010x}, but not all arrive with that mask",
            code[pc].line,
            32 * self.index + lane,
            self.offered[0][lane]
        ))
    }

    /// Runs one group until its lanes may part, or it reaches the rank of another group.
    fn run_group(&mut self, block: &mut Block, pc: &mut usize, mask: u32, limit: u32) -> Result {
        let kernel = block.kernel;
        let mut result = [0; 32];
        loop {
            let instruction = &kernel.code[*pc];
            if instruction.rank >= limit {
                self.resume(*pc, mask);
                return Ok(());
            }
            block.traffic.warp_instructions += u64::from(instruction.counts);
            block.profile.runs[*pc] += 1;
            let is_shuffle = matches!(instruction.kind, Kind::Collective(Collective::Shuffle(_)));
            block.profile.passes += u64::from(is_shuffle);
            let active = instruction.guard.map_or(mask, |(register, wanted)| {
                let predicate = &self.registers[register as usize];
                let set = mask_of(|lane| predicate[lane] & 1 != 0);
                mask & if wanted { set } else { !set }
            });
            match instruction.kind {
                _ if active == 0 => {}
                Kind::Compute(operation) => {
                    let inputs =
                        std::array::from_fn(|k| &self.registers[instruction.inputs[k] as usize]);
                    (kernel.operations[operation].run)(inputs, &mut result);
                    self.write(instruction.outputs[0], active, &result);
                }
                Kind::Memory(access) => block.access(self, instruction, &access, active)?,
                Kind::CopyLocal { from, to, size } => {
                    for frame in lanes(active).map(|lane| lane * kernel.local) {
                        let from = frame + from as usize;
                        self.local.copy_within(from..from + size as usize, frame + to as usize);
                    }
                }
                Kind::ActiveMask => {
                    self.write(instruction.outputs[0], active, &[active.into(); 32])
                }
                Kind::Fence => block.races.fence(),
                _ => {
                    self.resume(*pc + 1, mask & !active);
                    return self.transfer(kernel, instruction, *pc, active);
                }
            }
            *pc += 1;
        }
    }

    /// Runs an instruction that sends lanes elsewhere or makes them wait.
    fn transfer(
        &mut self,
        kernel: &Kernel,
        instruction: &Instruction,
        pc: usize,
        active: u32,
    ) -> Result {
        let input = instruction.inputs[0] as usize;
        match instruction.kind {
            Kind::Branch(target) => self.resume(target, active),
            Kind::BranchTable(table) => {
                for lane in lanes(active) {
                    let (index, table) =
                        (self.registers[input][lane] as u32 as usize, &kernel.tables[table]);
                    ensure!(
                        index < table.len(),
                        ILLEGAL_INSTRUCTION,
                        "branch index {index} is out of bounds"
                    );
                    self.resume(table[index], 1 << lane);
                }
            }
            Kind::Call(target) => {
                self.write(instruction.outputs[0], active, &[pc as u64 + 1; 32]);
                self.resume(target, active);
            }
            Kind::Return => {
                lanes(active)
                    .for_each(|lane| self.resume(self.registers[input][lane] as usize, 1 << lane));
            }
            Kind::Exit => {
                self.alive &= !active;
                self.complete_collectives(kernel)?;
            }
            Kind::Barrier { .. } => self.at_barrier.push((pc, active)),
            Kind::Collective(_) => self.arrive(kernel, pc, active)?,
            _ => {
                let thread = 32 * self.index + active.trailing_zeros() as usize;
                return Err(fault!(
                    LAUNCH_FAILED,
                    "thread {thread} ran into a trap, as a Rust panic does"
                ));
            }
        }
        Ok(())
    }
}
