//! Loads, stores and atomics, with their checks.

use std::sync::Arc;

use super::race::Accessor;
use super::warp::{Warp, mask_of};
use super::{Block, traffic};
use crate::error::{Error, Result, ensure, fault};
use crate::memory::{self, Allocation, Place, Storage};
use crate::ptx::program::{Access, Action, Instruction, Kernel, Space};
use crate::{Lanes, lanes, lock};

/// One memory instruction of one warp.
struct Request<'a> {
    kernel: &'a Kernel,
    instruction: Instruction,
    access: Access,
    /// Generic addresses.
    addresses: Lanes,
    size: usize,
}

/// Calls a method of a request with its element size and count as constants.
macro_rules! for_shape {
    ($request:ident, $method:ident $arguments:tt) => {
        match ($request.access.element.size(), $request.access.count) {
            (8, 1) => $request.$method::<8, 1> $arguments,
            (8, _) => $request.$method::<8, 2> $arguments,
            (4, 1) => $request.$method::<4, 1> $arguments,
            (4, 2) => $request.$method::<4, 2> $arguments,
            (4, _) => $request.$method::<4, 4> $arguments,
            (2, 1) => $request.$method::<2, 1> $arguments,
            (2, 2) => $request.$method::<2, 2> $arguments,
            (2, _) => $request.$method::<2, 4> $arguments,
            (_, 1) => $request.$method::<1, 1> $arguments,
            (_, 2) => $request.$method::<1, 2> $arguments,
            (_, _) => $request.$method::<1, 4> $arguments,
        }
    };
}

impl Block<'_> {
    pub fn access(
        &mut self,
        warp: &mut Warp,
        instruction: &Instruction,
        access: &Access,
        active: u32,
    ) -> Result {
        let window = access.space.window();
        // Addresses within a window have 32 bits.
        let width = if window == 0 { u64::MAX } else { u32::MAX.into() };
        let bases = &warp.registers[instruction.inputs[0] as usize];
        let addresses = bases.map(|base| window | base.wrapping_add(access.offset) & width);
        let size = access.element.size() * access.count;
        let request = Request {
            kernel: self.kernel,
            instruction: *instruction,
            access: *access,
            addresses,
            size,
        };
        if let Some(lane) = lanes(active).find(|&lane| addresses[lane] & (size as u64 - 1) != 0) {
            return Err(request.blame(
                warp,
                lane,
                fault!(MISALIGNED_ADDRESS, "misaligned address"),
            ));
        }
        // The lanes of one request can point into different spaces and allocations.
        let mut remaining = active;
        while let Some(first) = lanes(remaining).next() {
            let space = match access.space {
                Space::Generic => Space::of_generic(addresses[first]),
                space => space,
            };
            let mut part = remaining;
            if access.space == Space::Generic {
                part &= mask_of(|lane| addresses[lane] >> 32 == addresses[first] >> 32);
            }
            let mut lane = first;
            let served = match space {
                Space::Shared => self.shared(warp, &request, part, &mut lane),
                Space::Local | Space::Param => self.private(warp, &request, space, part, &mut lane),
                _ => self.global(warp, &request, part, &mut lane),
            };
            remaining &= !served.map_err(|error| request.blame(warp, lane, error))?;
        }
        Ok(())
    }

    // Each of the next three gives the lanes that it served, and leaves in `lane` the one at fault.

    fn shared(
        &mut self,
        warp: &mut Warp,
        request: &Request,
        part: u32,
        lane: &mut usize,
    ) -> Result<u32> {
        for next in lanes(part) {
            *lane = next;
            inside(request.addresses[next], request.size, self.shared_size, "shared")?;
        }
        self.check_races(warp, request, part, lane)?;
        request.serve(warp, part, lane, &mut self.shared, Space::Shared.window())?;
        let (passes, conflicts) = traffic::bank_passes(&request.addresses, part, request.size);
        self.profile.passes += passes;
        self.traffic.bank_conflicts += conflicts;
        Ok(part)
    }

    fn private(
        &mut self,
        warp: &mut Warp,
        request: &Request,
        space: Space,
        part: u32,
        lane: &mut usize,
    ) -> Result<u32> {
        let mut parameter = [0; 16];
        for next in lanes(part) {
            *lane = next;
            let (address, size) = (request.addresses[next], request.size);
            let data = if space == Space::Local {
                let offset =
                    next * self.kernel.local + inside(address, size, self.kernel.local, "local")?;
                &mut warp.local[offset..offset + size]
            } else {
                ensure!(
                    request.access.action == Action::Load,
                    ILLEGAL_ADDRESS,
                    "kernel parameters are read-only"
                );
                let offset = inside(address, size, self.launch.parameters.len(), "parameter")?;
                parameter[..size].copy_from_slice(&self.launch.parameters[offset..offset + size]);
                &mut parameter[..size]
            };
            for_shape!(request, transfer(&mut warp.registers, next, data, false));
        }
        Ok(part)
    }

    fn global(
        &mut self,
        warp: &mut Warp,
        request: &Request,
        part: u32,
        lane: &mut usize,
    ) -> Result<u32> {
        let Request { addresses, access, size, .. } = request;
        let allocation = self.allocation(addresses[*lane], *size)?;
        let is_constant = allocation.place == Place::Constant;
        ensure!(
            !is_constant || access.action == Action::Load,
            ILLEGAL_ADDRESS,
            "constant memory is read-only"
        );
        let part = part & mask_of(|lane| allocation.holds(addresses[lane], *size));
        for next in lanes(part) {
            *lane = next;
            self.races.between_blocks(addresses[next], *size, access)?;
        }
        self.check_races(warp, request, part, lane)?;
        request.serve(warp, part, lane, &mut lock(&allocation.storage), allocation.range.start)?;
        let sectors = if is_constant { 0 } else { traffic::sectors(addresses, part) };
        self.profile.sectors += sectors;
        self.profile.passes += if sectors == 0 { 0 } else { traffic::lines(addresses, part) };
        self.traffic.sectors_read += if access.action == Action::Store { 0 } else { sectors };
        self.traffic.sectors_written += if access.action == Action::Load { 0 } else { sectors };
        Ok(part)
    }

    fn check_races(
        &mut self,
        warp: &Warp,
        request: &Request,
        mut part: u32,
        lane: &mut usize,
    ) -> Result {
        let Request { addresses, access, size, .. } = request;
        while let Some(first) = lanes(part).next() {
            *lane = first;
            // Broadcasts are common, and lanes with the same past need one check between them.
            let is_alike = |&next: &usize| {
                access.action == Action::Load
                    && addresses[next] == addresses[first]
                    && warp.order.same_past(first, next)
            };
            let run = lanes(part & (part - 1))
                .take_while(is_alike)
                .fold(1 << first, |run, next| run | 1 << next);
            self.races.within_block(addresses[first], *size, access, Accessor::of(warp, run))?;
            part &= !run;
        }
        Ok(())
    }

    fn allocation(&mut self, address: u64, size: usize) -> Result<Arc<Allocation>> {
        if let Some(known) = self.allocations.iter().find(|known| known.holds(address, size)) {
            return Ok(Arc::clone(known));
        }
        let found = memory::find(address, size)?;
        self.allocations.truncate(15);
        self.allocations.push(Arc::clone(&found));
        Ok(found)
    }
}

/// The offset of an address in its window, of which `limit` bytes exist.
#[inline(always)]
fn inside(address: u64, size: usize, limit: usize, space: &str) -> Result<usize> {
    let offset = address as u32 as usize;
    ensure!(
        offset + size <= limit,
        ILLEGAL_ADDRESS,
        "out of bounds of {limit} bytes of {space} memory"
    );
    Ok(offset)
}

impl Request<'_> {
    /// Transfers to or from storage that starts at the address `base`.
    fn serve(
        &self,
        warp: &mut Warp,
        part: u32,
        lane: &mut usize,
        storage: &mut Storage,
        base: u64,
    ) -> Result {
        for_shape!(self, serve_shape(&mut warp.registers, part, lane, storage, base))
    }

    fn serve_shape<const SIZE: usize, const COUNT: usize>(
        &self,
        registers: &mut [Lanes],
        part: u32,
        lane: &mut usize,
        storage: &mut Storage,
        base: u64,
    ) -> Result {
        for next in lanes(part) {
            let (data, written) =
                storage.span((self.addresses[next] - base) as usize, SIZE * COUNT);
            if self.access.action == Action::Store {
                written.fill(1);
            } else if written != [[1; SIZE]; COUNT].as_flattened() {
                *lane = next;
                return Err(fault!(LAUNCH_FAILED, "read of unwritten memory"));
            }
            self.transfer::<SIZE, COUNT>(registers, next, data, base != Space::Shared.window());
        }
        Ok(())
    }

    #[inline(always)]
    fn transfer<const SIZE: usize, const COUNT: usize>(
        &self,
        registers: &mut [Lanes],
        lane: usize,
        data: &mut [u8],
        is_global: bool,
    ) {
        let Instruction { inputs, outputs, .. } = self.instruction;
        for (index, element) in data.as_chunks_mut::<SIZE>().0[..COUNT].iter_mut().enumerate() {
            let input = |k: usize| registers[inputs[1 + k] as usize][lane];
            let mut old = [0; 8];
            old[..SIZE].copy_from_slice(element);
            let old = u64::from_le_bytes(old);
            let mut store = |value: u64| element.copy_from_slice(&value.to_le_bytes()[..SIZE]);
            match self.access.action {
                Action::Load => {}
                Action::Store => {
                    store(input(index));
                    continue;
                }
                Action::Update(update) => store(self.kernel.updates[update as usize](
                    old,
                    [input(0), input(1)],
                    is_global,
                )),
            }
            registers[outputs[index] as usize][lane] = self.access.element.extend(old);
        }
    }

    #[cold]
    fn blame(&self, warp: &Warp, lane: usize, error: Error) -> Error {
        let verb = match self.access.action {
            Action::Load => "reads",
            Action::Store => "writes",
            Action::Update(_) => "updates",
        };
        let (thread, space) = (32 * warp.index + lane, Space::of_generic(self.addresses[lane]));
        let address = self.addresses[lane] - space.window();
        let space = format!("{space:?}").to_lowercase();
        error.at(format_args!(
            "thread {thread} {verb} {} bytes at {space} address {address:#x}",
            self.size
        ))
    }
}
