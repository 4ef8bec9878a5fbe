//! Elementary values in memory, in Siemens' format: the high byte comes first.

use crate::calendar;
use crate::types::Type;

pub fn load(memory: &[u8], at: usize, bit: u8, ty: Type) -> u64 {
    match memory[at..at + ty.bytes() as usize] {
        [byte] if ty == Type::Bool => (byte >> bit & 1).into(),
        ref bytes if ty == Type::Dtl => calendar::from_dtl(bytes).unwrap_or(0) as u64,
        [a, b] if ty == Type::Int => i16::from_be_bytes([a, b]) as u64,
        [a, b, c, d] if ty == Type::DInt => i32::from_be_bytes([a, b, c, d]) as u64,
        ref bytes => ty.wrap().apply(bytes.iter().fold(0, |bits, &byte| bits << 8 | u64::from(byte))),
    }
}

pub fn store(memory: &mut [u8], at: usize, bit: u8, ty: Type, bits: u64) {
    let bytes = &mut memory[at..at + ty.bytes() as usize];
    match ty {
        Type::Bool => bytes[0] = bytes[0] & !(1 << bit) | (bits as u8 & 1) << bit,
        Type::Dtl => bytes.copy_from_slice(&calendar::to_dtl(bits as i64)),
        Type::Int => bytes.copy_from_slice(&(bits as u16).to_be_bytes()),
        Type::DInt => bytes.copy_from_slice(&(bits as u32).to_be_bytes()),
        _ => bytes.copy_from_slice(&bits.to_be_bytes()[8 - ty.bytes() as usize..]),
    }
}

/// A string in memory: its capacity, its length, and its characters.
#[derive(Clone, Copy)]
pub struct Text {
    pub at: usize,
    /// As declared. A string that is passed by reference may be shorter, and then its first unit says so.
    pub ty: Type,
}

impl Text {
    fn unit(self) -> (Type, usize) {
        if self.ty.is_wide() { (Type::WChar, 2) } else { (Type::Char, 1) }
    }

    fn get(self, memory: &[u8], index: usize) -> u16 {
        let (ty, size) = self.unit();
        load(memory, self.at + index * size, 0, ty) as u16
    }

    fn set(self, memory: &mut [u8], index: usize, unit: u16) {
        let (ty, size) = self.unit();
        let unit = if ty.holds(unit.into()) { unit } else { b'?'.into() };
        store(memory, self.at + index * size, 0, ty, unit.into());
    }

    /// A program or a client can overwrite the first unit, so it is not trusted alone.
    pub fn capacity(self, memory: &[u8]) -> usize {
        let room = ((memory.len() - self.at) / self.unit().1).saturating_sub(2);
        room.min(self.get(memory, 0).min(self.ty.capacity()).into())
    }

    pub fn length(self, memory: &[u8]) -> usize {
        self.capacity(memory).min(self.get(memory, 1).into())
    }

    pub fn read(self, memory: &[u8]) -> Vec<u16> {
        (0..self.length(memory)).map(|index| self.get(memory, 2 + index)).collect()
    }

    /// Cuts the text to the capacity, and says whether all of it fitted.
    pub fn write(self, memory: &mut [u8], units: &[u16]) -> bool {
        let length = units.len().min(self.capacity(memory));
        self.set(memory, 1, length as u16);
        for (index, &unit) in units[..length].iter().enumerate() {
            self.set(memory, 2 + index, unit);
        }
        length == units.len()
    }

    pub fn initialise(self, memory: &mut [u8], units: &[u16]) {
        self.set(memory, 0, self.ty.capacity());
        self.write(memory, units);
    }
}
