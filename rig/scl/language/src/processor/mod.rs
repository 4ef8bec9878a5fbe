//! Runs bytecode.

mod frame;
mod link;
mod operand;

use std::sync::OnceLock;

use crate::bytecode::{Bytecode, Instruction};
use crate::code::{FaultKind, State};
pub use frame::Frame;
use link::Link;
pub use operand::SLACK;

pub struct Executable {
    code: Bytecode,
    /// The chain that begins at each instruction, from when it is first needed.
    chains: Vec<OnceLock<Link>>,
}

impl Executable {
    pub fn new(code: Bytecode) -> Executable {
        Executable { chains: code.instructions.iter().map(|_| OnceLock::new()).collect(), code }
    }

    pub fn run(&self, state: &mut State) {
        let (mut frame, mut position) = (state.spare_frames.pop().unwrap_or_else(Frame::new), 0);
        frame.begin(state);
        while let Some(instruction) = self.code.instructions.get(position) {
            if let Instruction::Service(service) = instruction {
                frame.serve(service, state);
                position = if state.fault.is_none() { position + 1 } else { !position };
            } else {
                frame.exchange_counts(state);
                position = self.run_chains(position, &mut frame, &mut state.memory);
                frame.exchange_counts(state);
            }
        }
        if position > self.code.instructions.len() {
            self.unwind(state, &frame, !position);
        }
        state.spare_frames.push(frame);
    }

    /// Returns as a [`Link`] does: at a service, at the end, or after a failure.
    #[inline(never)]
    fn run_chains(&self, mut position: usize, frame: &mut Frame, memory: &mut [u8]) -> usize {
        let instructions = &self.code.instructions[..];
        while instructions.get(position).is_some_and(|it| !matches!(it, Instruction::Service(_))) {
            let (first, chain) =
                (position, &**self.chains[position].get_or_init(|| link::chain(instructions, position)));
            // A loop that comes back here need not wait for its chain to be looked up.
            while position == first {
                position = chain(frame, memory);
            }
        }
        position
    }

    /// Works out why an instruction failed, and leaves the memory and the counts as far as the block came.
    #[cold]
    fn unwind(&self, state: &mut State, frame: &Frame, at: usize) {
        let (origin, slots) = (&self.code.origins[at], self.code.instructions[at].slots());
        // A closure has already told its own fault, which stands.
        state.fail(match slots.iter().find_map(|slot| frame.outside(slot)) {
            Some(outside) => outside,
            None if slots.is_empty() => FaultKind::Watchdog,
            // Only a reference that was written over can lead past the memory's end.
            None => FaultKind::Unassigned,
        });
        origin.unsaved.iter().for_each(|residents| frame.save(residents, state));
        for follower in self.code.followers.iter().filter(|follower| follower.between.contains(&at)) {
            let hits = &mut state.hits[follower.counter as usize];
            *hits = hits.wrapping_sub(1);
        }
        if std::mem::take(&mut state.wants_frame) {
            state.stack.push(origin.statement);
        }
    }
}
