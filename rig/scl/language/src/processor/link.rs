//! Turns instructions into chains of closures. Each is made for its operation and its kinds of operand, and ends
//! by calling the next. An optimised build makes a jump of that call, which costs far less than a `match`.
//!
//! A chain owns its links, and divides at each decision. So an instruction may be linked in several chains.

use std::hint::cold_path;

use super::frame::Frame;
use super::operand::{Fetch, by_kind, bytes};
use crate::bytecode::{Fork, Instruction, Operand, Register, Repetition, Slot, Tally};
use crate::operation::{Comparison, Float, Operation};
use crate::types::Type;

/// This bounds what is linked twice, and the stack where calls stay calls.
const MOST_LINKS: usize = 32;

/// It returns the position to go on at, or the complement of the one that failed.
pub type Link = Box<dyn Fn(&mut Frame, &mut [u8]) -> usize + Send + Sync>;

pub fn chain(instructions: &[Instruction], position: usize) -> Link {
    Site { instructions, position, budget: MOST_LINKS }.link()
}

/// What follows a link. Without a link of its own, it ends the chain.
struct Sequel {
    link: Option<Link>,
    position: usize,
}

impl Sequel {
    #[inline(always)]
    fn run(&self, frame: &mut Frame, memory: &mut [u8]) -> usize {
        match &self.link {
            Some(link) => link(frame, memory),
            None => self.position,
        }
    }
}

#[inline(always)]
fn failed(position: &usize) -> usize {
    cold_path();
    !position
}

/// An instruction to be linked.
#[derive(Clone, Copy)]
struct Site<'a> {
    instructions: &'a [Instruction],
    position: usize,
    /// How many links may follow.
    budget: usize,
}

impl Site<'_> {
    fn sequel(self, mut position: usize) -> Sequel {
        while let Some(&Instruction::Jump(to)) = self.instructions.get(position)
            && to as usize > position
        {
            position = to as usize;
        }
        // A FOR loop begins a chain, so that its body has a whole budget.
        let goes_on = |it: &Instruction| !matches!(it, Instruction::Service(_) | Instruction::Next(_));
        let budget =
            self.budget.checked_sub(1).filter(|_| self.instructions.get(position).is_some_and(goes_on));
        Sequel { link: budget.map(|budget| Site { position, budget, ..self }.link()), position }
    }

    fn link(self) -> Link {
        let position = self.position;
        match self.instructions[position] {
            Instruction::Set(to, bits) => self.set(to, move |_, _| Some(bits)),
            Instruction::Copy(to, from) => {
                by_kind!(whole [from] self.set(to, move |frame, memory| from.fetch(frame, memory)))
            }
            Instruction::Apply(to, operands, operation) => self.apply(to, operands, operation),
            // Only a closure looks at an ENO, and it works out its own operands.
            Instruction::Function(to, [a, b], ref function) => {
                let function = function.clone();
                by_kind!([a b] self.set(to, move |frame, memory| {
                    Some(function(a.fetch(frame, memory)?, b.fetch(frame, memory)?).0)
                }))
            }
            Instruction::Window(opening, limits) => self.act(move |frame, _| {
                frame.open(opening, limits);
                Some(())
            }),
            Instruction::Address(to, slot) => self.set(to, move |frame, _| frame.address(&slot)),
            Instruction::Store(slot, from, ty) => by_kind!(whole [from] self.store(slot, from, ty)),
            Instruction::If(fork, operands, comparison) => self.compare(fork, operands, comparison),
            Instruction::Next(repetition) if repetition.is_upwards => self.repeat::<true>(repetition),
            Instruction::Next(repetition) => self.repeat::<false>(repetition),
            Instruction::Case(selector, ty, ref ways) => {
                let ways = ways.clone();
                Box::new(move |frame, _| {
                    let way = ways.iter().find(|(range, _)| range.contains(&ty.whole(frame[selector])));
                    way.map_or(position + 1, |(_, way)| *way as usize)
                })
            }
            Instruction::Count(tally) => self.act(move |frame, _| {
                frame.count(&tally);
                Some(())
            }),
            Instruction::Jump(to) if to as usize > position => Box::new(move |_, _| to as usize),
            Instruction::Jump(to) => {
                Box::new(
                    move |frame, _| if frame.is_overdue_after(1) { failed(&position) } else { to as usize },
                )
            }
            Instruction::Service(_) => unreachable!("a service is in no chain"),
        }
    }

    /// Here and below, `None` means that an operand could not be reached.
    fn act(self, work: impl Fn(&mut Frame, &mut [u8]) -> Option<()> + Send + Sync + 'static) -> Link {
        let (position, next) = (self.position, self.sequel(self.position + 1));
        Box::new(move |frame, memory| match work(frame, memory) {
            Some(()) => next.run(frame, memory),
            None => failed(&position),
        })
    }

    fn set(
        self,
        to: Register,
        value: impl Fn(&Frame, &mut [u8]) -> Option<u64> + Send + Sync + 'static,
    ) -> Link {
        self.act(move |frame, memory| value(frame, memory).map(|value| frame[to] = value))
    }

    fn apply(self, to: Register, [a, b]: [Operand; 2], operation: Operation) -> Link {
        macro_rules! made_for {
            ($operation:expr $(, $whole:ident)?) => {
                by_kind!($($whole)? [a b] self.set(to, move |frame, memory| {
                    Some($operation.apply(a.fetch(frame, memory)?, b.fetch(frame, memory)?))
                }))
            };
        }
        match operation {
            Operation::Add(wrap) => made_for!(Operation::Add(wrap), whole),
            Operation::Multiply(wrap) => made_for!(Operation::Multiply(wrap), whole),
            Operation::Subtract(wrap) => made_for!(Operation::Subtract(wrap)),
            Operation::Real(Float::Add) => made_for!(Operation::Real(Float::Add)),
            Operation::Real(Float::Multiply) => made_for!(Operation::Real(Float::Multiply)),
            Operation::LReal(Float::Add) => made_for!(Operation::LReal(Float::Add)),
            Operation::LReal(Float::Multiply) => made_for!(Operation::LReal(Float::Multiply)),
            other => made_for!(other),
        }
    }

    fn store(self, slot: Slot, from: impl Fetch, ty: Type) -> Link {
        macro_rules! made_for {
            ($integer:ty) => {
                self.act(move |frame, memory| {
                    let value = (from.fetch(frame, memory)? as $integer).to_be_bytes();
                    bytes(memory, frame.address(&slot)?).map(|bytes| *bytes = value)
                })
            };
        }
        match ty.bits() {
            1 => self.act(move |frame, memory| {
                let (value, address) = (from.fetch(frame, memory)? as u8 & 1, frame.address(&slot)?);
                bytes(memory, address)
                    .map(|[byte]| *byte = *byte & !(1 << (address % 8)) | value << (address % 8))
            }),
            8 => made_for!(u8),
            16 => made_for!(u16),
            32 => made_for!(u32),
            _ => made_for!(u64),
        }
    }

    /// Each comparison is `<` or `=`, with its operands or its ways changed round.
    fn compare(self, fork: Fork, [a, b]: [Operand; 2], comparison: Comparison) -> Link {
        use Comparison::*;
        let half = Site { budget: self.budget / 2, ..self };
        // No counter has this number, so it counts nothing.
        let holds =
            (fork.holds.unwrap_or(Tally { counter: u32::MAX, steps: 0 }), half.sequel(self.position + 1));
        let fails = (fork.fails, half.sequel(fork.otherwise as usize));
        let ways = if matches!(comparison, Less | Greater | Equal) { [holds, fails] } else { [fails, holds] };
        let (a, b) = if matches!(comparison, Greater | AtMost) { (b, a) } else { (a, b) };
        match comparison {
            Equal | Unequal => by_kind!([a b] self.decide(a, b, |a, b| a == b, ways)),
            _ => by_kind!(whole [a b] self.decide(a, b, |a, b| a < b, ways)),
        }
    }

    fn decide(
        self,
        a: impl Fetch,
        b: impl Fetch,
        holds: impl Fn(i64, i64) -> bool + Send + Sync + 'static,
        [yes, no]: [(Tally, Sequel); 2],
    ) -> Link {
        let position = self.position;
        Box::new(move |frame, memory| {
            let Some((a, b)) = a.fetch(frame, memory).and_then(|a| Some((a, b.fetch(frame, memory)?))) else {
                return failed(&position);
            };
            if holds(a as i64, b as i64) {
                frame.count(&yes.0);
                yes.1.run(frame, memory)
            } else {
                frame.count(&no.0);
                no.1.run(frame, memory)
            }
        })
    }

    /// It calls the body itself, for as long as that comes back here.
    fn repeat<const IS_UPWARDS: bool>(self, repetition: Repetition) -> Link {
        let Repetition { registers: [counter, step, last], wrap, body, tallies: [pass, end], .. } =
            repetition;
        let (position, body, next) =
            (self.position, self.sequel(body as usize), self.sequel(self.position + 1));
        Box::new(move |frame, memory| {
            // Flipping all bits turns the comparison round.
            let (step, flip) = (frame[step], if IS_UPWARDS { 0 } else { frame[step] as i64 >> 63 });
            let (last, mut passes) = (frame[last] as i64 ^ flip, 0);
            // Up to here the counter is neither past its last value nor past an end of its type.
            let clear = last.min(wrap.ends()[usize::from(flip == 0)] ^ flip);
            let elsewhere = loop {
                let (sum, overflows) = (frame[counter] as i64).overflowing_add(step as i64);
                frame[counter] = sum as u64;
                if overflows || sum ^ flip > clear {
                    cold_path();
                    frame[counter] = wrap.apply(sum as u64);
                    if frame[counter] as i64 ^ flip > last {
                        break None;
                    }
                }
                // A pass counts too, as it may have no statement.
                if frame.is_overdue_after(pass.steps + 1) {
                    break Some(failed(&position));
                }
                passes += 1;
                match body.run(frame, memory) {
                    elsewhere if elsewhere != position => break Some(elsewhere),
                    _ => {}
                }
            };
            frame.hit(pass.counter, passes);
            elsewhere.unwrap_or_else(|| {
                frame.count(&end);
                next.run(frame, memory)
            })
        })
    }
}
