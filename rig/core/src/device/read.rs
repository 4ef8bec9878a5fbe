//! Reading whole values. One that takes several requests, or a link that reads while the device
//! writes, could otherwise show a value that the device never held.

use std::sync::Arc;
use std::time::Duration;

use super::Device;
use super::journal::words;
use super::wait::Pace;
use crate::error::{Fault, FaultKind};
use crate::link::{CellWidth, Space, Span};
use crate::tags::{Tag, Value};

/// A value must hold still for one reading within this many tries and this time.
const LEAST_TRIES: u32 = 20;
const SETTLING_TIME: Duration = Duration::from_secs(2);

/// A value with the cells that it was decoded from.
#[derive(Clone, Debug, PartialEq)]
pub struct Reading {
    pub value: Value,
    pub raw: Vec<u16>,
}

impl Reading {
    fn of(tag: &Tag, raw: Vec<u16>) -> Result<Self, Fault> {
        match tag.decode(&raw) {
            Ok(value) => Ok(Self { value, raw }),
            Err(reason) => {
                Err(Fault::device(format!("\"{}\" is not valid: {reason} (raw {})", tag.name, words(&raw))))
            }
        }
    }
}

impl Device {
    /// A fresh, whole value: lost replies are retried, and a long array is never torn.
    pub async fn read(&mut self, tag: &Tag) -> Result<Reading, Fault> {
        self.catch_up().await;
        Reading::of(tag, self.read_raw(tag).await?)
    }

    /// As [`Device::read`], without decoding.
    pub async fn read_raw(&mut self, tag: &Tag) -> Result<Vec<u16>, Fault> {
        let raw = self.fetch_whole(tag).await;
        self.attribute(raw).await
    }

    /// As [`Device::read`] for each tag, in as few requests as possible.
    pub async fn read_all(&mut self, tags: &[Arc<Tag>]) -> Result<Vec<Reading>, Fault> {
        self.catch_up().await;
        let raws = self.fetch_all(tags).await;
        tags.iter().zip(self.attribute(raws).await?).map(|(tag, raw)| Reading::of(tag, raw)).collect()
    }

    /// Whether [`Device::read_all`] gives these tags as they were at one moment.
    pub fn reads_together(&self, tags: &[Arc<Tag>]) -> bool {
        let in_one = |(span, members): &(Span, Vec<usize>)| {
            members.len() == tags.len() && !self.refused_reads.contains(span)
        };
        tags.len() <= 1 || self.has_virtual_clock() || self.plan(tags).iter().any(in_one)
    }

    /// Reads cells that need not be a tag, for scenarios about the register map itself.
    pub async fn read_cells(&mut self, span: &Span) -> Result<Vec<u16>, Fault> {
        self.catch_up().await;
        self.peek(span).await
    }

    /// As [`Device::read_cells`], for the middle of a write: it runs no scan.
    pub(super) async fn peek(&mut self, span: &Span) -> Result<Vec<u16>, Fault> {
        let cells = self.fetch_pieces(span, 1).await;
        self.attribute(cells).await
    }

    /// Makes sure that an answer, or a refusal, came from the device that the rig has been talking to.
    pub(super) async fn attribute<T>(&mut self, answer: Result<T, Fault>) -> Result<T, Fault> {
        if answer.as_ref().err().is_none_or(Fault::is_refusal) {
            self.verify().await?;
        }
        answer
    }

    /// The most cells of a space in one request.
    pub(super) fn request_limit(&self, space: &Space) -> u32 {
        let registers = self.abilities.max_read.max(1);
        match space.cell_width() {
            _ if space.is_one_value() => u32::MAX,
            CellWidth::Word => registers,
            CellWidth::Byte => registers.saturating_mul(2),
            CellWidth::Bit => registers.saturating_mul(16),
        }
    }

    /// Whether one read gives cells that all come from the same moment.
    pub(super) fn reads_at_once(&self, span: &Span) -> bool {
        span.len == 1
            || span.space.is_one_value()
            || (self.abilities.atomic_reads && span.len <= self.request_limit(&span.space))
    }

    /// Reads a span of any length, never splitting an element of `element` cells that fits a request.
    pub(super) async fn fetch_pieces(&mut self, span: &Span, element: u32) -> Result<Vec<u16>, Fault> {
        let limit = self.request_limit(&span.space);
        if span.len <= limit {
            return self.fetch(span).await;
        }
        let mut cells = Vec::new();
        for piece in span.pieces(if element <= limit { limit - limit % element.max(1) } else { limit }) {
            cells.append(&mut self.fetch(&piece).await?);
        }
        Ok(cells)
    }

    pub(super) async fn fetch_whole(&mut self, tag: &Tag) -> Result<Vec<u16>, Fault> {
        match &tag.exponent {
            Some(exponent) => self.fetch_with_exponent(tag, exponent).await,
            None => self.fetch_own_cells(tag).await,
        }
    }

    /// Many devices refuse a read of the length that Modbus allows, so a refused one is tried in halves.
    pub(super) async fn fetch_own_cells(&mut self, tag: &Tag) -> Result<Vec<u16>, Fault> {
        let is_too_long = |fault: &Fault| matches!(fault.kind(), FaultKind::Refused(2 | 3));
        let is_registers = matches!(tag.span.space.table(), Space::Holding | Space::Inputs);
        let refusal = match self.fetch_unbroken(tag).await {
            Err(fault) if is_registers && is_too_long(&fault) && !tag.read_clears => fault,
            cells => return cells,
        };
        let mut len = tag.span.len.min(self.abilities.max_read);
        while len > 1 {
            len = len.div_ceil(2);
            let mut refused = false;
            for piece in tag.span.pieces(len) {
                match self.fetch(&piece).await {
                    Err(fault) if is_too_long(&fault) => {
                        refused = true;
                        break;
                    }
                    cells => drop(cells?),
                }
            }
            if !refused {
                self.abilities.max_read = len;
                self.journal.recovered(format!("{refusal}; the rig now reads as with `max_read: {len}`"));
                return self.fetch_unbroken(tag).await;
            }
        }
        Err(refusal)
    }

    async fn fetch_unbroken(&mut self, tag: &Tag) -> Result<Vec<u16>, Fault> {
        if self.reads_at_once(&tag.span) {
            return self.fetch(&tag.span).await;
        }
        let element = tag.span.len / tag.shape.iter().product::<u32>().max(1);
        if tag.read_clears {
            return self.fetch_pieces(&tag.span, element).await;
        }
        let mut pace = Pace::new(self);
        let mut readings: Vec<Vec<u16>> = Vec::new();
        let mut revisions = Vec::new();
        while pace.polls() < LEAST_TRIES || pace.elapsed(self) < SETTLING_TIME {
            if let Some(revision) = &tag.revision {
                let before = self.fetch(&revision.span).await?;
                if !is_odd(revision, &before) {
                    let cells = self.fetch_pieces(&tag.span, element).await?;
                    if self.fetch(&revision.span).await? == before {
                        return Ok(cells);
                    }
                }
                revisions.push(before);
                revisions.dedup();
            } else {
                readings.push(self.fetch_pieces(&tag.span, element).await?);
                if let Some(cells) = corroborated(tag, &mut readings) {
                    return Ok(cells);
                }
            }
            self.pause(&mut pace).await?;
        }
        Err(match (&tag.revision, revisions.as_slice()) {
            (Some(revision), [stuck]) if is_odd(revision, stuck) => Fault::device(format!(
                "\"{}\" stays odd, so the device never finishes writing \"{}\"",
                revision.name, tag.name
            )),
            _ => Fault::bench(format!("\"{}\" changes faster than this link can read it whole", tag.name))
                .with_remedy("read its elements, or use a faster link"),
        })
    }

    pub(super) async fn fetch_all(&mut self, tags: &[Arc<Tag>]) -> Result<Vec<Vec<u16>>, Fault> {
        let mut raws: Vec<Option<Vec<u16>>> = vec![None; tags.len()];
        for (span, members) in self.plan(tags) {
            let cells = match self.fetch(&span).await {
                // Some devices refuse a read that crosses from one block of registers to the next.
                Err(fault) if fault.is_refusal() => {
                    if !self.refused_reads.contains(&span) {
                        self.refused_reads.push(span);
                    }
                    continue;
                }
                cells => cells?,
            };
            for index in members {
                let mut parts = std::iter::once(&tags[index]).chain(&tags[index].exponent);
                raws[index] = parts.try_fold(Vec::new(), |mut raw, part| {
                    raw.extend(span.cells_of(&part.span, &cells)?);
                    Some(raw)
                });
            }
        }
        let mut all = Vec::with_capacity(tags.len());
        for (tag, raw) in tags.iter().zip(raws) {
            all.push(match raw {
                Some(raw) => raw,
                None => self.fetch_whole(tag).await?,
            });
        }
        Ok(all)
    }

    /// The requests that each serve several tags, with the indices of those tags.
    fn plan(&self, tags: &[Arc<Tag>]) -> Vec<(Span, Vec<usize>)> {
        let span_of = |tag: &Tag| match &tag.exponent {
            Some(exponent) => self.one_request_for(&tag.span, &exponent.span),
            // Tags in the same cells must share a read that clears them, on any link.
            None if tag.read_clears && tag.span.len <= self.request_limit(&tag.span.space) => {
                Some(tag.span.clone())
            }
            None => {
                (self.reads_at_once(&tag.span) && !tag.span.space.is_one_value()).then(|| tag.span.clone())
            }
        };
        let mut order: Vec<_> =
            (0..tags.len()).filter_map(|index| Some((span_of(&tags[index])?, index))).collect();
        order.sort_by(|(a, _), (b, _)| (&a.space, a.start).cmp(&(&b.space, b.start)));
        let map = &self.target.tags;
        let can_bridge = |request: &Span, span: &Span| {
            let gap = Span { start: request.end(), len: span.start - request.end(), ..span.clone() };
            map.may_read_past(&gap) && !self.refused_reads.iter().any(|refused| refused.overlaps(&gap))
        };
        let mut requests: Vec<(Span, Vec<usize>)> = Vec::new();
        for (span, index) in order {
            match requests.last_mut() {
                Some((request, members))
                    if request.space == span.space
                        && (span.start <= request.end() || can_bridge(request, &span))
                        && span.end() - request.start <= self.request_limit(&span.space) =>
                {
                    request.len = request.len.max(span.end() - request.start);
                    members.push(index);
                }
                _ => requests.push((span, vec![index])),
            }
        }
        requests.retain(|(_, members)| members.len() > 1);
        requests
    }
}

fn is_odd(revision: &Tag, cells: &[u16]) -> bool {
    revision.decode(cells).ok().and_then(|value| value.as_int()).is_some_and(|count| count % 2 != 0)
}

/// A reading that its successor repeats. A running counter never repeats, so for a number it is
/// enough to lie between its neighbours: half of an old count with half of a new one lies outside.
fn corroborated(tag: &Tag, readings: &mut Vec<Vec<u16>>) -> Option<Vec<u16>> {
    let number = |cells: &[u16]| tag.decode(cells).ok()?.as_float();
    let is_between = |first, middle, last| {
        let (first, middle, last) = (number(first)?, number(middle)?, number(last)?);
        Some((first.min(last)..=first.max(last)).contains(&middle))
    };
    let found = match readings.as_slice() {
        [.., previous, last] if previous == last => Some(last.clone()),
        [first, middle, last] if is_between(first, middle, last) == Some(true) => Some(middle.clone()),
        _ => None,
    };
    readings.drain(..readings.len().saturating_sub(2));
    found
}
