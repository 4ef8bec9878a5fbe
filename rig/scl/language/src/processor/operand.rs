//! The kinds of operand that a link can be made for.

use super::frame::Frame;
use crate::bytecode::{Register, Slot};
use crate::types::Type;

/// A value may be read as eight bytes, so the memory goes on that far past the last variable.
pub const SLACK: usize = 8;

#[inline(always)]
pub fn bytes<const N: usize>(memory: &mut [u8], address: u64) -> Option<&mut [u8; N]> {
    let first = (address / 8) as usize;
    memory.get_mut(first..first + N)?.as_mut_array()
}

pub trait Fetch: Copy + Send + Sync + 'static {
    /// `None` if it cannot be reached.
    fn fetch(&self, frame: &Frame, memory: &mut [u8]) -> Option<u64>;
}

impl Fetch for Register {
    #[inline(always)]
    fn fetch(&self, frame: &Frame, _: &mut [u8]) -> Option<u64> {
        Some(frame[*self])
    }
}

#[derive(Clone, Copy)]
pub struct Int(pub Slot);

impl Fetch for Int {
    #[inline(always)]
    fn fetch(&self, frame: &Frame, memory: &mut [u8]) -> Option<u64> {
        Some(i16::from_be_bytes(*bytes(memory, frame.address(&self.0)?)?) as u64)
    }
}

#[derive(Clone, Copy)]
pub struct DInt(pub Slot);

impl Fetch for DInt {
    #[inline(always)]
    fn fetch(&self, frame: &Frame, memory: &mut [u8]) -> Option<u64> {
        Some(i32::from_be_bytes(*bytes(memory, frame.address(&self.0)?)?) as u64)
    }
}

/// A value of any width: eight bytes are shifted down with their sign, and masked.
#[derive(Clone, Copy)]
pub struct Stored {
    slot: Slot,
    shift: u64,
    mask: u64,
}

impl Stored {
    pub fn new(slot: Slot, ty: Type) -> Stored {
        let mask = if ty.is_signed() { u64::MAX } else { u64::MAX >> (64 - ty.bits()) };
        Stored { slot, shift: (64 - 8 * ty.bytes()).into(), mask }
    }
}

impl Fetch for Stored {
    #[inline(always)]
    fn fetch(&self, frame: &Frame, memory: &mut [u8]) -> Option<u64> {
        let address = frame.address(&self.slot)?;
        Some(
            (i64::from_be_bytes(*bytes::<SLACK>(memory, address)?) >> (self.shift + address % 8)) as u64
                & self.mask,
        )
    }
}

/// Repeats an expression for each kind of the named operands, so that it is compiled for that kind. With `whole`,
/// the types that count and index are kinds of their own.
macro_rules! by_kind {
    ($($whole:ident)? [] $expression:expr) => { $expression };
    (whole [$operand:ident $($others:ident)*] $expression:expr) => {
        match $operand {
            Operand::Memory(slot, Type::Int) => {
                let $operand = $crate::processor::operand::Int(slot);
                by_kind!(whole [$($others)*] $expression)
            }
            Operand::Memory(slot, Type::DInt) => {
                let $operand = $crate::processor::operand::DInt(slot);
                by_kind!(whole [$($others)*] $expression)
            }
            _ => by_kind!([$operand] by_kind!(whole [$($others)*] $expression)),
        }
    };
    ([$operand:ident $($others:ident)*] $expression:expr) => {
        match $operand {
            Operand::Register($operand) => by_kind!([$($others)*] $expression),
            Operand::Memory(slot, ty) => {
                let $operand = $crate::processor::operand::Stored::new(slot, ty);
                by_kind!([$($others)*] $expression)
            }
        }
    };
}
pub(super) use by_kind;
