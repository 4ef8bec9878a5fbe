//! Reading the watched tags, in the fewest requests, and keeping the pace.

use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use stonerig_core::device::{Interval, Reading};
use stonerig_core::error::Fault;
use stonerig_core::tags::{Tag, Value};

use super::Stage;
use crate::condition::{Readings, Values, without_repeats};
use crate::mismatch::StepError;
use crate::steps::generic::firmware::is_capture;
use crate::timeline::{Look, Sample};

/// The resolution, beyond the link's own slowness.
const JITTER: Duration = Duration::from_millis(25);
/// A step's first samples follow each other at once, since most devices answer within a scan.
const EAGER_SAMPLES: u32 = 8;
/// A timer cannot wait for less.
const SHORTEST_PAUSE: Duration = Duration::from_millis(1);
/// Even with nothing to watch, the rig looks for a crash this often.
const LONGEST_SLEEP: Duration = Duration::from_millis(100);

/// What has gone over all links so far.
#[derive(Clone, Copy, Default)]
pub struct Cost {
    failures: u64,
    usual_time: Duration,
}

#[derive(Default)]
pub struct Sampler {
    round_trip: Duration,
    /// What the last untroubled sample usually takes.
    sample_time: Duration,
    /// The cost up to the start of the stretch that the next sample ends.
    mark: Cost,
    /// Time that the rig chose to leave unwatched, to be punctual for a write.
    idle: Duration,
    last: Option<Sample>,
    /// Something has been watched since the last sample.
    continuous: bool,
    /// The device was off since the last sample, as the scenario asked.
    pub excused: bool,
    samples_in_step: u32,
}

impl Sampler {
    pub fn begin_step(&mut self) {
        self.samples_in_step = 0;
    }
}

impl Stage {
    pub(super) async fn measure_round_trips(&mut self) -> Result<(), StepError> {
        let mut slowest = Duration::ZERO;
        for device in self.devices() {
            let measured = device.measure_round_trip().await;
            slowest = slowest.max(measured.map_err(|fault| device.target().attribute(fault))?);
        }
        (self.sampler.round_trip, self.sampler.sample_time) = (slowest, slowest);
        self.sampler.mark = self.cost();
        Ok(())
    }

    pub(crate) fn cost(&self) -> Cost {
        let traffic = std::iter::once(&self.device).chain(&self.equipment).map(|device| device.traffic());
        traffic.fold(Cost::default(), |sum, traffic| Cost {
            failures: sum.failures + traffic.failed,
            usual_time: sum.usual_time + traffic.usual_time,
        })
    }

    /// Starts a stretch at a write, unless one is being watched already.
    pub(super) fn mark_stretch(&mut self) {
        if !self.is_watching() {
            self.sampler.mark = self.cost();
        }
    }

    /// Two usual round trips count for little on a fast link. On a slow one, a sample of several
    /// requests is one round trip, and so is whatever else the rig had to send since `mark`.
    pub(crate) fn resolution_since(&self, mark: Cost) -> Duration {
        let (now, least) = (self.cost(), 2 * self.sampler.sample_time.max(self.sampler.round_trip));
        let spent =
            if now.failures == mark.failures { now.usual_time - mark.usual_time } else { Duration::ZERO };
        let of_link = JITTER + least.max(spent + self.sampler.idle);
        let scan = self.device.scan_time();
        self.device
            .target()
            .resolution
            .map_or(scan.unwrap_or(of_link), |set| set.max(scan.unwrap_or_default()))
    }

    /// Reads `own` together with all that is watched, and shows the sample to every watch. The step
    /// takes effect at this sample. `is_timed` says that a gap before it matters.
    pub(crate) async fn sample(&mut self, own: &[Arc<Tag>], is_timed: bool) -> Result<Sample, StepError> {
        let is_watching = self.is_watching();
        let tags = match is_watching {
            true => without_repeats(own.iter().cloned().chain(self.watches.tags())),
            false => own.to_vec(),
        };
        let (cost, asked) = (self.cost(), self.now());
        let readings = Rc::new(self.read_now(&tags, is_timed || is_watching).await?);
        let (answered, exact) = (self.now(), self.device.has_virtual_clock());
        if self.cost().failures == cost.failures {
            self.sampler.sample_time = self.cost().usual_time - cost.usual_time;
        }
        let look = Look {
            when: Interval { earliest: if exact { answered } else { asked }, latest: answered },
            resolution: self.resolution_since(self.sampler.mark),
            unbroken: std::mem::take(&mut self.sampler.excused),
            exact,
        };
        let sample = Sample { look, readings };
        let last = self.sampler.last.replace(sample.clone()).map(|last| last.look.when.earliest);
        let in_step = last.filter(|_| self.sampler.samples_in_step > 0).unwrap_or(self.effect.earliest);
        if is_timed || is_watching {
            let since = last.filter(|_| self.sampler.continuous).unwrap_or(in_step);
            self.record.watched(look.resolution, look.gap_since(since));
        }
        if !own.is_empty() {
            self.took_effect(look.gap_since(in_step).unwrap_or(look.when));
        }
        (self.sampler.mark, self.sampler.idle, self.sampler.continuous) = (cost, Duration::ZERO, is_watching);
        self.sampler.samples_in_step += 1;
        let at = look.when.middle();
        sample.readings.iter().for_each(|(tag, reading)| self.record.trace(tag, &reading.value, at));
        for (tag, value) in own.iter().filter_map(|tag| Some((tag, sample.readings.value(tag)?))) {
            self.record.step_saw(tag, value, at, false);
        }
        self.show(&sample)?;
        Ok(sample)
    }

    /// Reads tags once, for a step that is not about time.
    pub(crate) async fn read(&mut self, tags: &[Arc<Tag>]) -> Result<Rc<Readings>, StepError> {
        Ok(self.sample(tags, false).await?.readings)
    }

    /// What the last sample showed of a tag.
    pub(crate) fn last_value(&self, tag: &Tag) -> Option<Value> {
        self.sampler.last.as_ref()?.readings.value(tag).cloned()
    }

    /// Takes a sample if anything is watched, unless that would run a scan.
    pub(super) async fn keep_watching(&mut self) -> Result<(), StepError> {
        if self.is_watching() && !self.device.awaits_scan() {
            Box::pin(self.sample(&[], false)).await?;
        }
        Ok(())
    }

    async fn read_now(&mut self, tags: &[Arc<Tag>], hurried: bool) -> Result<Readings, StepError> {
        let mut readings = Readings::default();
        for tag in tags.iter().filter(|tag| is_capture(tag)) {
            let unmatched =
                || Fault::bench(format!("no `the console matches` has given \"{}\" a value yet", tag.name));
            let text = self.captured.get(&tag.name).ok_or_else(unmatched)?;
            let value = if tag.kind.is_text() {
                Ok(Value::Text(text.clone()))
            } else {
                text.parse().map(Value::Float)
            };
            let value = value.map_err(|_| {
                Fault::device(format!("the console gave \"{text}\" for \"{}\", which is no number", tag.name))
            })?;
            readings.add(Arc::clone(tag), Reading { value, raw: Vec::new() });
        }
        for (number, device) in self.devices().enumerate() {
            let own: Vec<_> =
                tags.iter().filter(|tag| tag.device == number && !is_capture(tag)).cloned().collect();
            if own.is_empty() {
                continue;
            }
            // A read that clears its value cannot be asked again.
            device.hurry(hurried && !own.iter().any(|tag| tag.read_clears));
            let read = device.read_all(&own).await;
            device.hurry(false);
            let read = read.map_err(|fault| device.target().attribute(fault))?;
            own.into_iter().zip(read).for_each(|(tag, reading)| readings.add(tag, reading));
        }
        Ok(readings)
    }

    /// Lets time pass until the next sample is due, and at most until `until`. On a virtual clock, returns
    /// the last sample again if it still held a scan ago. `is_eager` suits a step that awaits an answer.
    pub(super) async fn pause(
        &mut self,
        until: Duration,
        is_eager: bool,
    ) -> Result<Option<Sample>, StepError> {
        let (now, until) = (self.now(), self.next_beat().map_or(until, |beat| beat.min(until)));
        let mut repeated = None;
        if let Some(scan) = self.device.scan_time() {
            let was_current = !self.device.awaits_scan();
            // Only the device under test can tell when it will next change.
            let at_most = if self.equipment.is_empty() { until.saturating_sub(now).max(scan) } else { scan };
            self.device.advance(at_most).await?;
            let held_until = self.now().saturating_sub(scan);
            let last = self.sampler.last.as_mut().filter(|last| was_current && last.look.when.latest == now);
            if let Some(last) = last.filter(|_| held_until > now) {
                last.look = Look { when: Interval::at(held_until), unbroken: true, ..last.look };
                repeated = Some(last.clone());
            }
        } else {
            let next = self
                .sampler
                .last
                .as_ref()
                .map_or(now, |last| last.look.when.earliest + self.period(is_eager));
            let wake = if until > now { next.min(until) } else { next.min(now + SHORTEST_PAUSE) };
            self.device.sleep(wake.saturating_sub(now)).await?;
        }
        repeated.iter().try_for_each(|sample| self.show(sample))?;
        self.after_sleep(now).await?;
        Ok(repeated)
    }

    fn period(&self, is_eager: bool) -> Duration {
        let target = self.device.target();
        let period =
            target.sample_every.unwrap_or(target.resolution.map_or(JITTER, |set| set.min(JITTER)) / 3);
        match self.sampler.samples_in_step {
            _ if period <= SHORTEST_PAUSE => Duration::ZERO,
            _ if !is_eager || target.sample_every.is_some() => period,
            ..EAGER_SAMPLES => Duration::ZERO,
            samples => period.min(SHORTEST_PAUSE * (samples / EAGER_SAMPLES)),
        }
    }

    /// Equipment on a virtual clock follows the device under test.
    async fn after_sleep(&mut self, since: Duration) -> Result<(), StepError> {
        let slept = self.now().saturating_sub(since);
        for device in self.equipment.iter_mut().filter(|device| device.has_virtual_clock()) {
            device.sleep(slept).await?;
        }
        Ok(self.device.watch_for_crash().await?)
    }

    /// Lets time pass, and goes on watching. If `punctual`, no sample is begun that would end too late.
    pub(crate) async fn pass_until(&mut self, until: Duration, punctual: bool) -> Result<(), StepError> {
        while let Some(left) = until.checked_sub(self.now()).filter(|left| !left.is_zero()) {
            let (now, is_virtual) = (self.now(), self.device.has_virtual_clock());
            let has_time =
                |stage: &Self| is_virtual || !punctual || stage.now() + stage.sampler.sample_time < until;
            if self.is_watching() && has_time(self) {
                self.pause(until, false).await?;
                if has_time(self) {
                    self.sample(&[], false).await?;
                }
            } else {
                let to_beat = self.next_beat().map_or(left, |beat| beat.saturating_sub(now).min(left));
                self.sampler.idle += if self.is_watching() { to_beat } else { Duration::ZERO };
                self.device.sleep(if is_virtual { to_beat } else { to_beat.min(LONGEST_SLEEP) }).await?;
                self.after_sleep(now).await?;
            }
            self.keep_beats().await?;
        }
        Ok(())
    }

    /// Lets time pass until `until`, and shows `see` every sample of these tags.
    pub(crate) async fn follow(
        &mut self,
        tags: &[Arc<Tag>],
        until: Duration,
        mut see: impl FnMut(&Sample),
    ) -> Result<(), StepError> {
        loop {
            see(&self.sample(tags, true).await?);
            // A virtual clock stands still between scans.
            let left = until.saturating_sub(self.now());
            if left.is_zero() || self.device.scan_time().is_some_and(|scan| left < scan) {
                return self.wait(left).await;
            }
            self.keep_beats().await?;
            self.pause(until, false).await?.iter().for_each(&mut see);
        }
    }

    /// Lets `time` pass. Doubt about when the step before took effect carries over.
    pub(crate) async fn wait(&mut self, time: Duration) -> Result<(), StepError> {
        let (before, until) = (self.effect, self.now() + time);
        let is_sharp = before.width() <= self.resolution_since(self.cost());
        self.pass_until(until, false).await?;
        self.mark_stretch();
        let earliest = if is_sharp { until } else { before.earliest + time };
        let is_virtual = self.device.has_virtual_clock();
        self.took_effect(Interval {
            earliest: if is_virtual { self.now() } else { earliest },
            latest: self.now(),
        });
        Ok(())
    }

    /// Goes on watching while something outside the devices is at work, such as a program or a person.
    pub(crate) async fn meanwhile<T>(&mut self, work: impl Future<Output = T>) -> Result<T, StepError> {
        let mut work = std::pin::pin!(work);
        let context = self.device.context().clone();
        let is_needed = (self.is_watching() || !self.beats.is_empty()) && !self.device.has_virtual_clock();
        loop {
            tokio::select! {
                biased;
                done = &mut work => return Ok(done),
                () = context.cancelled(), if !self.steps[self.position].cleans_up => {
                    return Err(Fault::interrupted().into());
                }
                () = tokio::time::sleep(self.period(false)), if is_needed => {}
            }
            self.keep_beats().await?;
            self.keep_watching().await?;
        }
    }
}
