//! The Modbus RTU server.
//!
//! Writing flash stops the processor, and an erase lasts far longer than the UART can buffer. So
//! the journal is written only between a request and its reply, or when no master is polling.

use core::convert::Infallible;

use rtt_target::rprintln;
use stonerig_logic::modbus::{self, rtu};
use stonerig_logic::retention::Flash;

use crate::program::Program;
use crate::{Clock, LINE, Uart};

/// After this silence nobody is taken to be polling.
const QUIET_MS: u64 = 50;

pub struct Server<U> {
    uart: U,
    framer: rtu::Framer,
    last_traffic_ms: Option<u64>,
}

impl<U: Uart> Server<U> {
    pub fn new(uart: U) -> Self {
        Self { uart, framer: rtu::Framer::new(), last_traffic_ms: None }
    }

    pub fn is_quiet(&self, now_ms: u64) -> bool {
        self.is_silent_for(QUIET_MS, now_ms)
    }

    /// Sleeps until a byte or a tick of the clock.
    pub fn sleep(&self) {
        // A masked interrupt still ends the sleep, so no byte can slip in between the two.
        cortex_m::interrupt::free(|_| {
            if self.uart.is_sending() || LINE.received.is_empty() {
                cortex_m::asm::wfi();
            }
        });
    }

    /// Takes in what has arrived, and tells whether that made a request.
    pub fn poll(&mut self, program: &mut Program<impl Clock, impl Flash<Error = Infallible>>) -> bool {
        let now_ms = program.uptime_ms();
        if self.uart.is_sending() {
            self.last_traffic_ms = Some(now_ms);
            return false;
        }
        if LINE.take_error() {
            rprintln!("serial line: bytes were lost or garbled");
        }
        while let Some(byte) = LINE.received.pop() {
            self.last_traffic_ms = Some(now_ms);
            if let Some(request) = self.framer.push(byte) {
                serve(request, program, &mut self.uart);
                return true;
            }
        }
        let is_due = self.framer.idle_after_ms().is_some_and(|span_ms| self.is_silent_for(span_ms, now_ms));
        let ended = is_due.then(|| self.framer.idle()).flatten();
        ended.map(|request| serve(request, program, &mut self.uart)).is_some()
    }

    fn is_silent_for(&self, span_ms: u64, now_ms: u64) -> bool {
        self.last_traffic_ms.is_none_or(|last_ms| now_ms - last_ms >= span_ms)
    }
}

fn serve(
    request: rtu::Request<'_>,
    program: &mut Program<impl Clock, impl Flash<Error = Infallible>>,
    uart: &mut impl Uart,
) {
    let reply = modbus::accept(program.image, request.pdu);
    program.settle();
    if !request.broadcast {
        for &byte in rtu::encode(&reply, program.image, &mut [0; rtu::MAX_FRAME]) {
            LINE.to_send.push(byte);
        }
        uart.start_sending();
    }
}
