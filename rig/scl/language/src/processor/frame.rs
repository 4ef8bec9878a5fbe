//! The registers of one call of a block.

use std::ops::{Index, IndexMut};

use crate::bytecode::{Opening, Register, Resident, Service, Slot, Tally};
use crate::code::{FaultKind, Limits, State};

const REGISTERS: usize = 1 << Register::BITS;

/// Each register is written before it is read, so a frame can be used again.
#[derive(Clone)]
pub struct Frame {
    registers: [u64; REGISTERS],
    /// The limits of the windows. A bias turns an index into its distance from the first.
    biases: [u64; REGISTERS],
    counts: [u64; REGISTERS],
    strides: [u64; REGISTERS],
    lows: [i32; REGISTERS],
    /// These are the [`State`]'s, while links run.
    hits: Vec<u64>,
    steps: i64,
    most_steps: i64,
}

impl Frame {
    #[cold]
    pub fn new() -> Box<Frame> {
        let zeros = [0; REGISTERS];
        Box::new(Frame {
            registers: zeros,
            biases: zeros,
            counts: [1; _],
            strides: zeros,
            lows: [0; _],
            hits: Vec::new(),
            steps: 0,
            most_steps: 0,
        })
    }

    pub fn begin(&mut self, state: &State) {
        self.registers[..state.bases.len()].copy_from_slice(&state.bases);
        self.most_steps = state.most_steps;
    }

    /// Takes the counts from the state, or gives them back.
    pub fn exchange_counts(&mut self, state: &mut State) {
        std::mem::swap(&mut self.hits, &mut state.hits);
        std::mem::swap(&mut self.steps, &mut state.steps);
    }

    #[inline(always)]
    pub fn hit(&mut self, counter: u32, times: u64) {
        // A panic here would cost each link a stack frame.
        self.hits.get_mut(counter as usize).into_iter().for_each(|hits| *hits += times);
    }

    #[inline(always)]
    pub fn count(&mut self, tally: &Tally) {
        self.steps += tally.steps;
        self.hit(tally.counter, 1);
    }

    /// Looks at the watchdog.
    #[inline(always)]
    pub fn is_overdue_after(&mut self, steps: i64) -> bool {
        self.steps += steps;
        self.steps > self.most_steps
    }

    pub fn open(&mut self, Opening { window, address, plus }: Opening, Limits { low, high, stride }: Limits) {
        self[window] = self[address];
        let window = usize::from(window);
        self.biases[window] = (i64::from(plus) - i64::from(low)) as u64;
        self.counts[window] = u64::from(high.abs_diff(low)) + 1;
        (self.strides[window], self.lows[window]) = (stride.into(), low);
    }

    /// In bits. `None` if the index is outside.
    #[inline(always)]
    pub fn address(&self, slot: &Slot) -> Option<u64> {
        let window = usize::from(slot.window);
        let distance = self[slot.index].wrapping_add(self.biases[window]);
        (distance < self.counts[window])
            .then(|| distance * self.strides[window] + self[slot.window] + slot.offset)
    }

    pub fn outside(&self, slot: &Slot) -> Option<FaultKind> {
        let window = usize::from(slot.window);
        let low = i64::from(self.lows[window]);
        let index = i128::from(self[slot.index] as i64) + i128::from(self.biases[window] as i64 + low);
        self.address(slot).is_none().then(|| FaultKind::Index {
            index,
            low,
            high: low + self.counts[window] as i64 - 1,
        })
    }

    pub fn save(&self, residents: &[Resident], state: &mut State) {
        for &Resident { register, base, offset, ty, .. } in residents.iter().filter(|it| it.is_written) {
            state.store(self[base as Register] + offset, ty, self[register]);
        }
    }

    pub fn serve(&mut self, service: &Service, state: &mut State) {
        match *service {
            Service::Call(to, ref run) => self[to] = run(state),
            Service::Follow(window, ref run) => {
                self[window] = run(state);
                self.open(Opening { window, address: window, plus: 0 }, Limits::SINGLE);
            }
            Service::OpenWindow(opening, ref limits) => self.open(opening, limits(state)),
            Service::Save(ref residents) => self.save(residents, state),
            Service::Restore(ref residents) => {
                for &Resident { register, base, offset, ty, .. } in &**residents {
                    self[register] = state.load(self[base as Register] + offset, ty);
                }
            }
        }
    }
}

impl Index<Register> for Frame {
    type Output = u64;

    #[inline(always)]
    fn index(&self, register: Register) -> &u64 {
        &self.registers[usize::from(register)]
    }
}

impl IndexMut<Register> for Frame {
    #[inline(always)]
    fn index_mut(&mut self, register: Register) -> &mut u64 {
        &mut self.registers[usize::from(register)]
    }
}
