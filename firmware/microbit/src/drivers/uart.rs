//! The serial line to the micro:bit's USB interface, 115200 8N1.
//!
//! The UART holds six bytes, half a millisecond's worth, and a scan takes longer. So an interrupt
//! handler moves every byte, in both directions.

use core::sync::atomic::AtomicBool;
use core::sync::atomic::Ordering::SeqCst;

use cortex_m::peripheral::NVIC;
use nrf51_pac::{GPIO, Interrupt, UART0, interrupt};
use stonerig_board::LINE;

use super::set;

const TX_PIN: usize = 24;
const RX_PIN: usize = 25;

/// Whether a byte is on its way out.
static SENDING: AtomicBool = AtomicBool::new(false);

pub struct Uart(());

impl Uart {
    pub(super) fn start(uart: UART0, gpio: &GPIO) -> Self {
        // The pins idle high, and are chosen while the UART is still off.
        set!(gpio.outset, 1 << TX_PIN);
        gpio.pin_cnf[TX_PIN].write(|w| w.dir().output());
        gpio.pin_cnf[RX_PIN].write(|w| w.dir().input().input().connect().pull().pullup());
        set!(uart.pseltxd, TX_PIN as u32);
        set!(uart.pselrxd, RX_PIN as u32);
        uart.enable.write(|w| w.enable().enabled());
        uart.baudrate.write(|w| w.baudrate().baud115200());
        uart.intenset.write(|w| w.rxdrdy().set().txdrdy().set().error().set());
        set!(uart.tasks_starttx, 1);
        set!(uart.tasks_startrx, 1);
        // SAFETY: no critical section relies on this interrupt being masked.
        unsafe { NVIC::unmask(Interrupt::UART0) };
        Self(())
    }
}

impl stonerig_board::Uart for Uart {
    fn start_sending(&mut self) {
        NVIC::pend(Interrupt::UART0);
    }

    fn is_sending(&self) -> bool {
        SENDING.load(SeqCst)
    }
}

#[interrupt]
fn UART0() {
    // SAFETY: once the UART has started, only this handler touches it.
    let uart = unsafe { &*UART0::ptr() };

    while uart.events_rxdrdy.read().bits() != 0 {
        // Cleared first, because reading RXD raises the event again if another byte waits.
        set!(uart.events_rxdrdy, 0);
        LINE.receive(uart.rxd.read().bits() as u8);
    }

    if uart.events_error.read().bits() != 0 {
        set!(uart.events_error, 0);
        // Writing a one clears its bit.
        set!(uart.errorsrc, uart.errorsrc.read().bits());
        LINE.note_error();
    }

    if uart.events_txdrdy.read().bits() != 0 || !SENDING.load(SeqCst) {
        set!(uart.events_txdrdy, 0);
        let next = LINE.next_to_send();
        SENDING.store(next.is_some(), SeqCst);
        if let Some(byte) = next {
            set!(uart.txd, u32::from(byte));
        }
    }
}
