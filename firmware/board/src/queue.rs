//! Bytes between an interrupt handler and the main loop: one side pushes, the other pops.

use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use core::sync::atomic::{AtomicU8, AtomicUsize};

/// `N` is a power of two, so that the counts may wrap.
pub struct Queue<const N: usize> {
    bytes: [AtomicU8; N],
    pushed: AtomicUsize,
    popped: AtomicUsize,
}

impl<const N: usize> Queue<N> {
    pub const fn new() -> Self {
        const { assert!(N.is_power_of_two()) };
        Self {
            bytes: [const { AtomicU8::new(0) }; N],
            pushed: AtomicUsize::new(0),
            popped: AtomicUsize::new(0),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.popped.load(Relaxed) == self.pushed.load(Acquire)
    }

    /// Tells whether there was room.
    pub fn push(&self, byte: u8) -> bool {
        let pushed = self.pushed.load(Relaxed);
        let has_room = pushed.wrapping_sub(self.popped.load(Acquire)) < N;
        if has_room {
            self.bytes[pushed % N].store(byte, Relaxed);
            self.pushed.store(pushed.wrapping_add(1), Release);
        }
        has_room
    }

    pub fn pop(&self) -> Option<u8> {
        let popped = self.popped.load(Relaxed);
        (!self.is_empty()).then(|| {
            let byte = self.bytes[popped % N].load(Relaxed);
            self.popped.store(popped.wrapping_add(1), Release);
            byte
        })
    }
}
