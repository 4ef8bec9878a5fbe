//! The game logic on a Cortex-M board: a scan loop, with Modbus RTU on a UART and the process image in
//! RAM for a debug probe. A board's package brings the drivers.
//!
//! A probe's write wakes nothing, so the loop sleeps no longer than one tick of the clock.

#![no_std]

mod log;
mod program;
mod queue;
mod serial;
mod signpost;
mod uart;

use core::convert::Infallible;

use stonerig_logic::retention::Flash;
use stonerig_logic::{Activity, Image};

use program::Program;
use serial::Server;
pub use uart::{LINE, Line, Uart};

/// The registers, under the name that the contract gives them.
#[unsafe(no_mangle)]
static PROCESS_IMAGE: Image = Image::new();

pub struct Drivers<C, U, F> {
    pub clock: C,
    pub uart: U,
    pub flash: F,
    /// The boot id, where the journal has none to count on from.
    pub random: u16,
}

/// It also raises an interrupt every millisecond, which ends a sleep.
pub trait Clock {
    /// Counts on while flash stalls the processor, and wraps after 71 minutes.
    fn microseconds(&self) -> u32;
}

/// Runs the device. `before_scan` is the place for a board's own inputs and outputs.
pub fn run<C: Clock, U: Uart, F: Flash<Error = Infallible>>(
    start: impl FnOnce() -> Drivers<C, U, F>,
    mut before_scan: impl FnMut(&Image),
) -> ! {
    log::start();
    let Drivers { clock, uart, flash, random } = start();
    let mut program = Program::start(&PROCESS_IMAGE, clock, flash, random);
    let mut server = Server::new(uart);
    loop {
        before_scan(&PROCESS_IMAGE);
        let activity = program.scan();
        let served = server.poll(&mut program);
        match activity {
            _ if served => {}
            Activity::Busy => {}
            Activity::Save if server.is_quiet(program.uptime_ms()) => program.save(),
            _ => server.sleep(),
        }
    }
}
