//! Writes on the timeline: single ones, pulses, ramps, and those that go on in the background.

use std::sync::Arc;
use std::time::Duration;

use stonerig_core::device::Interval;
use stonerig_core::error::Fault;
use stonerig_core::tags::{Tag, Type, Value};

use super::Stage;
use crate::condition::{State, Values};
use crate::mismatch::{Mismatch, StepError};
use crate::timeline::milliseconds;

/// The time between the writes of a ramp, unless the link or the scan is slower.
const RAMP_STEP: Duration = Duration::from_millis(20);

#[derive(Clone, Copy)]
pub enum Motion {
    Increment,
    Toggle,
}

/// A tag that is written again and again.
pub struct Beat {
    tag: Arc<Tag>,
    motion: Motion,
    every: Duration,
    value: i128,
    due: Duration,
}

impl Stage {
    /// Writes the values in order. Later steps count from the last request.
    pub(crate) async fn write(&mut self, values: &[(Arc<Tag>, Value)]) -> Result<(), StepError> {
        self.tally.generic_writes += 1;
        let groups: Vec<_> = values.chunk_by(|(a, _), (b, _)| a.device == b.device).collect();
        for group in &groups {
            let device = self.device_of(&group[0].0);
            device.check_strings(group).await.map_err(|fault| device.target().attribute(fault))?;
        }
        for (n, mut rest) in groups.iter().copied().enumerate() {
            while !rest.is_empty() {
                let when;
                (rest, when) = self.write_first(rest, true).await?;
                if rest.is_empty() && n + 1 == groups.len() {
                    self.arm(self.position + 1, when);
                    self.took_effect(when);
                } else {
                    self.keep_watching().await?;
                }
            }
        }
        self.sample_before_next_write().await
    }

    /// Two writes in a row would leave the rules unwatched for too long.
    async fn sample_before_next_write(&mut self) -> Result<(), StepError> {
        if self.steps.get(self.position + 1).is_some_and(|next| next.writes) {
            self.keep_watching().await?;
        }
        Ok(())
    }

    /// One request. Returns the values that are left, and when it took effect.
    async fn write_first<'a>(
        &mut self,
        values: &'a [(Arc<Tag>, Value)],
        is_steps_own: bool,
    ) -> Result<(&'a [(Arc<Tag>, Value)], Interval), StepError> {
        self.mark_stretch();
        let device = self.device_of(&values[0].0);
        let rest = device.write_first(values).await.map_err(|fault| device.target().attribute(fault))?;
        let when = self.last_write(&values[0].0);
        for (tag, value) in &values[..values.len() - rest.len()] {
            self.record.trace(tag, value, when.earliest + when.width().min(self.now() - when.earliest) / 2);
            if is_steps_own {
                self.record.step_saw(tag, value, when.earliest, true);
            }
        }
        Ok((rest, when))
    }

    /// When the last write to this tag's device took effect, on the stage's clock.
    fn last_write(&mut self, tag: &Tag) -> Interval {
        let now = self.now();
        let device = self.device_of(tag);
        let (own_now, write) = (device.now(), device.traffic().last_write.unwrap_or_default());
        let scan = device.scan_time().filter(|_| device.awaits_scan()).unwrap_or_default();
        let [earliest, latest] = [write.earliest, write.latest].map(|at| now.saturating_sub(own_now - at));
        Interval { earliest, latest: latest + scan }
    }

    /// `the time until` counts from its start, and `becomes` from its end.
    pub(crate) async fn pulse(
        &mut self,
        tag: &Arc<Tag>,
        [on, off]: &[Value; 2],
        length: Duration,
    ) -> Result<(), StepError> {
        self.tally.generic_writes += 1;
        let (pressing, before) = ([(Arc::clone(tag), on.clone())], self.cost());
        let held = async {
            let (_, pressed) = self.write_first(&pressing, true).await?;
            let resolution = self.resolution_since(before);
            self.arm(self.position + 1, pressed);
            // Time that a lost reply has taken counts, so that the output is not on for longer still.
            let start = if pressed.width() > resolution { pressed.earliest } else { self.now() };
            self.pass_until(start + length, true).await?;
            Ok::<_, StepError>(pressed)
        };
        let held = held.await;
        // Whatever went wrong, the button must not stay pressed.
        self.mark_stretch();
        let (before, device) = (self.cost(), self.device_of(tag));
        let released = device.release(tag, off).await.map_err(|fault| device.target().attribute(fault));
        let pressed = held?;
        released?;
        let released = self.last_write(tag);
        self.record.trace(tag, off, released.earliest);
        self.took_effect(released);
        let (lasted, resolution) = (released.since(pressed), self.resolution_since(before));
        if !self.device.has_virtual_clock()
            && (lasted.latest > length + resolution || lasted.earliest + resolution < length)
        {
            let [shortest, longest] = [lasted.earliest, lasted.latest].map(milliseconds);
            let cause =
                format!("the link or the host stalled, so it lasted between {shortest} ms and {longest} ms");
            let fault =
                Fault::bench(format!("the pulse of {length:?} on \"{}\" was not kept: {cause}", tag.name));
            return Err(fault.with_remedy("if that does not matter, raise the target's `resolution`").into());
        }
        self.sample_before_next_write().await
    }

    /// Moves a tag evenly between two values, and stops early if `until` comes about. `the time until`
    /// counts from its start, and `becomes` from its end.
    pub(crate) async fn ramp(
        &mut self,
        tag: &Arc<Tag>,
        [from, to]: &[Value; 2],
        length: Duration,
        until: Option<&State>,
    ) -> Result<(), StepError> {
        self.tally.generic_writes += 1;
        let (_, mut when) = self.write_first(&[(Arc::clone(tag), from.clone())], true).await?;
        self.arm(self.position + 1, when);
        let (start, mut last) = (self.now(), from.clone());
        let [low, high] = [from, to].map(|end| end.as_float().unwrap_or_default());
        let mut is_done = false;
        loop {
            let (due, before) = ((self.now() + RAMP_STEP).min(start + length), self.cost());
            self.pass_until(due, false).await?;
            if let Some(state) = until {
                let readings = self.read(&state.tags()).await?;
                if state.holds(&*readings) {
                    return Ok(());
                }
                if is_done {
                    return Err(state.mismatch("is still wrong at the end of the ramp", &*readings).into());
                }
            }
            let share = (self.now() - start).as_secs_f64() / length.as_secs_f64();
            let value = match share < 1.0 {
                true => tag
                    .nearest(&Value::Float(low + (high - low) * share))
                    .map_err(|it| Fault::bench(it.cause))?,
                false => to.clone(),
            };
            if value != last {
                (_, when) = self.write_first(&[(Arc::clone(tag), value.clone())], true).await?;
                self.doubt_if_late(tag, self.now().saturating_sub(due), before);
                last = value;
            }
            is_done = share >= 1.0;
            if is_done && until.is_none() {
                self.took_effect(if when.latest >= due { when } else { Interval::at(self.now()) });
                return self.sample_before_next_write().await;
            }
            if is_done {
                // The device gets a step's time to answer the last value.
                self.pass_until(self.now() + RAMP_STEP, false).await?;
            }
        }
    }

    fn doubt_if_late(&mut self, tag: &Tag, late: Duration, since: super::sampler::Cost) {
        if late > self.resolution_since(since) {
            let cause = format!(
                "the link or the host stalled, and \"{}\" was written {} ms late",
                tag.name,
                late.as_millis()
            );
            self.doubt.get_or_insert(Fault::bench(format!("the rig cannot blame the device: {cause}")));
        }
    }

    /// Writes the tag now, and then at every interval until the scenario ends.
    pub(crate) async fn drive(
        &mut self,
        tag: &Arc<Tag>,
        motion: Motion,
        every: Duration,
    ) -> Result<(), StepError> {
        let readings = self.read(std::slice::from_ref(tag)).await?;
        let value = readings
            .value(tag)
            .and_then(Value::as_int)
            .ok_or_else(|| Mismatch::new(format!("\"{}\" holds no whole number to go on from", tag.name)))?;
        self.tally.generic_writes += 1;
        self.beats.retain(|beat| beat.tag.name != tag.name);
        self.beats.push(Beat { tag: Arc::clone(tag), motion, every, value, due: self.now() });
        let when = self.beat(self.beats.len() - 1).await?;
        self.arm(self.position + 1, when);
        self.took_effect(when);
        Ok(())
    }

    pub(crate) fn stop_driving(&mut self, tag: &Tag) {
        self.beats.retain(|beat| beat.tag.name != tag.name);
        self.took_effect(Interval::at(self.now()));
    }

    pub(super) fn next_beat(&self) -> Option<Duration> {
        self.beats.iter().map(|beat| beat.due).min().filter(|_| !self.watches.suspended)
    }

    /// Makes the background writes that are due.
    pub(super) async fn keep_beats(&mut self) -> Result<(), StepError> {
        for n in 0..self.beats.len() {
            if self.beats[n].due <= self.now() && !self.watches.suspended {
                Box::pin(self.beat(n)).await?;
            }
        }
        Ok(())
    }

    async fn beat(&mut self, n: usize) -> Result<Interval, StepError> {
        let (before, beat) = (self.cost(), &mut self.beats[n]);
        let (tag, due) = (Arc::clone(&beat.tag), beat.due);
        let range =
            tag.limits.and_then(|[low, high]| Some(low.as_int()?..=high.as_int()?)).or(tag.raw_range());
        beat.value = match (beat.motion, range) {
            (Motion::Toggle, _) => i128::from(beat.value == 0),
            (Motion::Increment, Some(range)) if !range.contains(&(beat.value + 1)) => *range.start(),
            (Motion::Increment, _) => beat.value + 1,
        };
        let value =
            if tag.kind == Type::Bool { Value::Bool(beat.value != 0) } else { Value::Int(beat.value) };
        let (_, when) = self.write_first(&[(Arc::clone(&tag), value)], false).await?;
        let now = self.now();
        if !self.sampler.excused {
            self.doubt_if_late(&tag, now.saturating_sub(due), before);
        }
        let beat = &mut self.beats[n];
        beat.due = if due + beat.every > now { due + beat.every } else { now + beat.every };
        // Any beat may turn out to be the last, which the steps after `I stop driving` count from.
        let stops = |step: &Arc<crate::steps::Step>| step.stops.as_ref() == Some(&tag.name);
        if let Some(stop) = self.steps.iter().skip(self.position).position(stops) {
            self.arm(self.position + stop + 1, when);
        }
        Ok(when)
    }
}
