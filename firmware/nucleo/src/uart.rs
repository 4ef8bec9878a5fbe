//! USART2 on PA2 and PA3, which the ST-LINK shows as a USB serial port; 115200 8N1.

use cortex_m::peripheral::NVIC;
use stm32f4::stm32f411::{GPIOA, Interrupt, USART2, interrupt};
use stonerig_board::LINE;

const BAUD: u32 = 115_200;

pub struct Uart(());

impl Uart {
    pub fn start(uart: &USART2, pins: &GPIOA) -> Self {
        pins.afrl().modify(|_, w| w.afrl2().af7().afrl3().af7());
        pins.pupdr().modify(|_, w| w.pupdr3().pull_up());
        pins.moder().modify(|_, w| w.moder2().alternate().moder3().alternate());
        // In sixteenths: 139, which is 0.08 % off.
        let divider = (crate::HERTZ + BAUD / 2) / BAUD;
        uart.brr()
            .write(|w| w.div_mantissa().set((divider / 16) as u16).div_fraction().set((divider % 16) as u8));
        uart.cr1().write(|w| w.ue().set_bit().te().set_bit().re().set_bit().rxneie().set_bit());
        // SAFETY: no critical section relies on this interrupt being masked.
        unsafe { NVIC::unmask(Interrupt::USART2) };
        Self(())
    }
}

impl stonerig_board::Uart for Uart {
    fn start_sending(&mut self) {
        NVIC::pend(Interrupt::USART2);
    }

    fn is_sending(&self) -> bool {
        LINE.has_more_to_send()
    }
}

#[interrupt]
fn USART2() {
    // SAFETY: once the UART has started, only this handler touches it.
    let uart = unsafe { &*USART2::ptr() };
    let status = uart.sr().read();
    // To read the status and then the data clears every error.
    if status.rxne().bit_is_set() || status.ore().bit_is_set() {
        LINE.receive(uart.dr().read().dr().bits() as u8);
        if status.ore().bit_is_set() || status.fe().bit_is_set() {
            LINE.note_error();
        }
    }
    if status.txe().bit_is_set()
        && let Some(byte) = LINE.next_to_send()
    {
        uart.dr().write(|w| w.dr().set(byte.into()));
    }
    uart.cr1().modify(|_, w| w.txeie().bit(LINE.has_more_to_send()));
}
