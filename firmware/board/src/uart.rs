//! A serial line whose interrupt handler moves every byte, since a scan takes longer than one.

use core::sync::atomic::AtomicBool;
use core::sync::atomic::Ordering::SeqCst;

use crate::queue::Queue;

/// A board's driver. Its interrupt handler works on [`LINE`].
pub trait Uart {
    /// There are bytes to send, and the last frame has left.
    fn start_sending(&mut self);

    fn is_sending(&self) -> bool;
}

pub static LINE: Line = Line { received: Queue::new(), to_send: Queue::new(), error: AtomicBool::new(false) };

/// What the interrupt handler shares with the main loop. Each queue holds a whole Modbus frame.
pub struct Line {
    pub(crate) received: Queue<512>,
    pub(crate) to_send: Queue<256>,
    error: AtomicBool,
}

impl Line {
    pub fn receive(&self, byte: u8) {
        if !self.received.push(byte) {
            self.note_error();
        }
    }

    /// For an overrun, a break or a framing error.
    pub fn note_error(&self) {
        self.error.store(true, SeqCst);
    }

    pub fn next_to_send(&self) -> Option<u8> {
        self.to_send.pop()
    }

    pub fn has_more_to_send(&self) -> bool {
        !self.to_send.is_empty()
    }

    /// A Cortex-M0 has no atomic swap.
    pub(crate) fn take_error(&self) -> bool {
        let error = self.error.load(SeqCst);
        if error {
            self.error.store(false, SeqCst);
        }
        error
    }
}
