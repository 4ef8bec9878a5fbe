//! Runs a program scan by scan. It reads no clock and no random number, so it always does the same.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use crate::address::{Address, Area};
use crate::calendar::DAY;
use crate::code::{FaultKind, State};
use crate::limits::CALL_DEPTH;
use crate::program::{Counted, Program};
use crate::types::Type;
use crate::value::{Value, ValueError};

/// What a statement counts for, in nanoseconds: against the watchdog, and for RUNTIME.
pub(crate) const STATEMENT_TIME: i64 = 50;
/// As a new CPU has it.
pub const DEFAULT_WATCHDOG: Duration = Duration::from_millis(150);
/// The clock starts at midnight on Monday, 1 January 2024.
const EPOCH: i64 = 19_723 * DAY;

#[derive(Clone)]
pub struct Machine {
    program: Arc<Program>,
    state: State,
    /// The changeable bytes as they were before the scan.
    before: Vec<u8>,
    has_scanned: bool,
    fault: Option<Fault>,
}

/// Why the program has stopped.
#[derive(Debug, Clone)]
pub struct Fault {
    pub kind: FaultKind,
    /// Innermost first.
    pub stack: Vec<Counted>,
}

/// How a scan ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Scan {
    Busy,
    /// No scan will change anything before then, or before a write. With `None` no timer is running.
    IdleUntil(Option<Duration>),
}

impl Machine {
    pub fn new(program: Arc<Program>, watchdog: Duration) -> Machine {
        let state = State {
            memory: program.memory.clone(),
            epoch: EPOCH,
            most_steps: (watchdog.as_nanos() / STATEMENT_TIME as u128).try_into().unwrap_or(i64::MAX),
            hits: vec![0; program.counters().len()],
            bounds: Arc::clone(&program.bounds),
            ..State::default()
        };
        Machine { program, state, before: Vec::new(), has_scanned: false, fault: None }
    }

    pub fn program(&self) -> &Arc<Program> {
        &self.program
    }

    /// Gives every variable its start value. The counts go on.
    pub fn cold_start(&mut self) {
        self.state.memory.clone_from(&self.program.memory);
        (self.state.epoch, self.state.fault, self.fault, self.has_scanned) = (EPOCH, None, None, false);
    }

    /// As after a power cut: retentive variables and the date are kept. The time of scans starts again from 0.
    pub fn warm_start(&mut self) {
        let (old, epoch) =
            (std::mem::take(&mut self.state.memory), self.state.epoch.saturating_add(self.state.now));
        self.cold_start();
        self.state.epoch = epoch;
        for bit in self.program.retained.iter().cloned().flatten() {
            self.state.store(bit, Type::Bool, (old[(bit / 8) as usize] >> (bit % 8)).into());
        }
    }

    /// Runs one scan, `now` after the start. A machine that has stopped stays so until it is started.
    pub fn scan(&mut self, now: Duration) -> Result<Scan, &Fault> {
        let Machine { program, state, before, has_scanned, fault } = self;
        if let Some(fault) = fault {
            return Err(fault);
        }
        before.clear();
        program.changeable.iter().for_each(|range| before.extend_from_slice(&state.memory[range.clone()]));
        (state.now, state.due, state.saw_clock) =
            (now.as_nanos().try_into().unwrap_or(i64::MAX), i64::MAX, false);
        (state.top, state.depth, state.steps) = (program.memory.len(), 0, 0);
        state.ticking.clear();
        state.stack.clear();
        let is_first = !std::mem::replace(has_scanned, true);
        for block in program.start_up.iter().filter(|_| is_first).chain(&program.cycle) {
            state.ok = is_first;
            block(state);
        }
        if let Some(kind) = state.fault.clone() {
            let stack =
                state.stack.iter().map(|counter| program.counters()[*counter as usize].clone()).collect();
            return Err(fault.insert(Fault { kind, stack }));
        }
        let mut rest = &mut before[..];
        let mut is_same = |range: &std::ops::Range<usize>| {
            let before = rest.split_off_mut(..range.len()).unwrap_or_default();
            for ticking in state.ticking.iter().filter(|it| range.start <= it.start && it.end <= range.end) {
                before[ticking.start - range.start..][..ticking.len()]
                    .copy_from_slice(&state.memory[ticking.clone()]);
            }
            *before == state.memory[range.clone()]
        };
        Ok(match !is_first && !state.saw_clock && program.changeable.iter().all(&mut is_same) {
            true => Scan::IdleUntil((state.due < i64::MAX).then(|| Duration::from_nanos(state.due as u64))),
            false => Scan::Busy,
        })
    }

    pub fn fault(&self) -> Option<&Fault> {
        self.fault.as_ref()
    }

    /// How often each of [`Program::counters`] has come about.
    pub fn counts(&self) -> Vec<u64> {
        let mut counts = self.state.hits.clone();
        for &(follower, leader) in &self.program.followers {
            counts[follower] = counts[follower].wrapping_add(counts[leader]);
        }
        counts
    }

    /// The bytes of an area, laid out as with standard access.
    pub fn area(&mut self, area: Area) -> Option<&mut [u8]> {
        self.state.memory.get_mut(self.program.bytes_of(area)?)
    }

    /// `None` if the address lies outside its area.
    pub fn get(&mut self, Address { area, byte, bit }: Address, ty: Type) -> Option<Value> {
        Some(Value::load(self.area(area)?.get(byte as usize..)?.get(..ty.bytes() as usize)?, 0, bit, ty))
    }

    pub fn set(
        &mut self,
        Address { area, byte, bit }: Address,
        ty: Type,
        value: &Value,
    ) -> Result<(), ValueError> {
        let bytes =
            self.area(area).and_then(|bytes| bytes.get_mut(byte as usize..)?.get_mut(..ty.bytes() as usize));
        value.store(bytes.ok_or_else(|| ValueError { value: value.clone(), ty })?, 0, bit, ty)
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.stack
            .first()
            .into_iter()
            .try_for_each(|at| write!(f, "{}:{}: ", at.location.file, at.location.line))?;
        match self.kind {
            FaultKind::Index { index, low, high } => write!(f, "the index {index} is outside {low}..{high}"),
            FaultKind::Watchdog => f.write_str("the scan overran the cycle watchdog"),
            FaultKind::CallDepth => write!(f, "blocks call each other more than {CALL_DEPTH} deep"),
            FaultKind::Stop => f.write_str("the program called STP"),
            FaultKind::Unassigned => f.write_str("an InOut parameter points to no variable"),
        }?;
        self.stack
            .iter()
            .try_for_each(|at| write!(f, "\n  in {} at {}:{}", at.block, at.location.file, at.location.line))
    }
}

impl std::error::Error for Fault {}
