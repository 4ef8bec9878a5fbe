//! What is being watched: the rules in force, and the later steps that count from the last write.

use std::rc::Rc;
use std::sync::Arc;

use stonerig_core::device::Interval;
use stonerig_core::error::Fault;
use stonerig_core::tags::Tag;

use super::Stage;
use crate::condition::{Readings, Values, without_repeats};
use crate::mismatch::StepError;
use crate::timeline::{Conclusion, Monitor, Rule, RuleWatch, Sample, Start, Timed};

/// A later step, which is already watching.
struct Armed {
    position: usize,
    tags: Vec<Arc<Tag>>,
    monitor: Box<dyn Monitor>,
    /// With the sample that led to it.
    conclusion: Option<(Conclusion, Sample)>,
}

#[derive(Default)]
pub struct Watches {
    rules: Vec<(Vec<Arc<Tag>>, RuleWatch)>,
    armed: Vec<Armed>,
    before: Option<Rc<Readings>>,
    /// While it is not yet known when a write ends: the tags to watch, and their samples so far.
    backlog: Option<(Vec<Arc<Tag>>, Vec<Sample>)>,
    /// The device is due to restart.
    pub suspended: bool,
}

impl Watches {
    pub fn tags(&self) -> impl Iterator<Item = Arc<Tag>> {
        let armed = self.armed.iter().filter(|armed| armed.conclusion.is_none()).map(|armed| &armed.tags);
        let backlog = self.backlog.iter().map(|(tags, _)| tags);
        self.rules.iter().map(|(tags, _)| tags).chain(armed).chain(backlog).flatten().cloned()
    }
}

impl Armed {
    /// One that was armed after a sample was taken finds no tags of its own in it.
    fn see(&mut self, sample: &Sample) {
        if self.conclusion.is_none() && has_all(sample, &self.tags) {
            self.conclusion = self.monitor.see(sample).map(|conclusion| (conclusion, sample.clone()));
        }
    }
}

fn has_all(sample: &Sample, tags: &[Arc<Tag>]) -> bool {
    !sample.look.unbroken || tags.iter().all(|tag| sample.readings.value(tag).is_some())
}

impl Stage {
    pub(super) fn is_watching(&self) -> bool {
        !self.watches.suspended && self.watches.tags().next().is_some()
    }

    pub(super) fn show(&mut self, sample: &Sample) -> Result<(), StepError> {
        if self.watches.suspended {
            return Ok(());
        }
        self.watches.backlog.iter_mut().for_each(|(_, samples)| samples.push(sample.clone()));
        self.watches.armed.iter_mut().for_each(|armed| armed.see(sample));
        let mut rules = self.watches.rules.iter_mut().filter(|(tags, _)| has_all(sample, tags));
        rules.try_for_each(|(_, rule)| rule.see(sample))
    }

    /// The steps from `next` on that count from a write before it.
    fn looking_back(&self, next: usize) -> Vec<(usize, Arc<dyn Timed>)> {
        let steps = self.steps.iter().enumerate().skip(next);
        let until_write = steps.take_while(|(n, step)| !step.writes && (*n == next || !step.starts_clock));
        until_write.filter_map(|(n, step)| Some((n, step.looks_back.clone()?))).collect()
    }

    /// Reads what those steps need to know of the time before the write.
    pub(super) async fn look_before(&mut self, next: usize) -> Result<(), StepError> {
        let steps = self.looking_back(next).into_iter().filter(|(_, step)| step.looks_before());
        let tags = without_repeats(steps.flat_map(|(_, step)| step.tags()));
        self.watches.before = None;
        if !tags.is_empty() && !self.device.awaits_scan() {
            self.watches.before = Some(Box::pin(self.read(&tags)).await?);
            self.has_kept_time = false;
        }
        Ok(())
    }

    /// Has those steps watch from `origin` on.
    pub(super) fn arm(&mut self, next: usize, origin: Interval) {
        let backlog = self.watches.backlog.take().map(|(_, samples)| samples).unwrap_or_default();
        for (position, step) in self.looking_back(next) {
            let tags = step.tags();
            let monitor = self.starting(origin, |start| step.start(start));
            let mut armed = Armed { position, tags, monitor, conclusion: None };
            backlog.iter().for_each(|sample| armed.see(sample));
            self.watches.armed.retain(|earlier| earlier.position != position);
            self.watches.armed.push(armed);
        }
    }

    /// For a step that acts at some moment of a long time: later steps' tags are watched all through it.
    pub(crate) fn watch_from_now(&mut self) {
        let tags = self.looking_back(self.position + 1).into_iter().flat_map(|(_, step)| step.tags());
        self.watches.backlog = Some((tags.collect(), Vec::new()));
    }

    /// The device was off or starting, so the time since the last sample is no gap.
    pub(crate) fn excuse_gap(&mut self) {
        self.sampler.excused = true;
        if !self.watches.rules.is_empty() {
            self.remarks.push("no rule was watched while the device restarted".to_owned());
        }
    }

    fn starting<T>(&self, origin: Interval, start: impl FnOnce(&Start<'_>) -> T) -> T {
        let together = |tags: &[Arc<Tag>]| {
            let number = tags.first().map_or(0, |tag| tag.device);
            let device = number.checked_sub(1).and_then(|n| self.equipment.get(n)).unwrap_or(&self.device);
            let all_virtual = self.equipment.iter().chain([&self.device]).all(|it| it.has_virtual_clock());
            all_virtual || (tags.iter().all(|tag| tag.device == number) && device.reads_together(tags))
        };
        start(&Start { origin, before: self.watches.before.as_deref(), together: &together })
    }

    /// Samples until the step has its verdict.
    pub(crate) async fn watch(&mut self, step: Arc<dyn Timed>) -> Result<(), StepError> {
        let armed = self.watches.armed.iter().position(|armed| armed.position == self.position);
        let mut watch = armed.map(|n| self.watches.armed.remove(n)).unwrap_or_else(|| Armed {
            position: self.position,
            tags: step.tags(),
            monitor: self.starting(self.effect, |start| step.start(start)),
            conclusion: None,
        });
        self.has_kept_time = true;
        loop {
            if let Some((conclusion, sample)) = watch.conclusion {
                for (tag, value) in
                    watch.tags.iter().filter_map(|tag| Some((tag, sample.readings.value(tag)?)))
                {
                    self.record.step_saw(tag, value, sample.look.when.middle(), false);
                }
                return self.accept(conclusion);
            }
            let sample = self.sample(&watch.tags, true).await?;
            watch.see(&sample);
            if watch.conclusion.is_none() {
                self.keep_beats().await?;
                let repeated = self.pause(watch.monitor.due(), true).await?;
                repeated.iter().for_each(|sample| watch.see(sample));
            }
        }
    }

    fn accept(&mut self, conclusion: Conclusion) -> Result<(), StepError> {
        self.measurements.extend(conclusion.measurements);
        self.remarks.extend(conclusion.remark);
        self.record.require(conclusion.limits);
        conclusion.error.map_or(Ok(()), Err)
    }

    /// Watches a rule from now until the scenario ends.
    pub(crate) async fn keep(&mut self, rule: &Rule) -> Result<(), StepError> {
        let (effect, scan) = (self.effect, self.device.scan_time().filter(|_| self.device.awaits_scan()));
        let origin = Interval { earliest: self.now(), latest: self.now() + scan.unwrap_or_default() };
        let watch = self.starting(origin, |start| rule.start(start));
        self.watches.rules.push((rule.tags(), watch));
        self.keep_watching().await?;
        // It does nothing to the device, so the next step still counts from the one before.
        let is_sharp = effect.width() <= self.resolution_since(self.cost());
        self.took_effect(if is_sharp && scan.is_none() { Interval::at(self.now()) } else { effect });
        Ok(())
    }

    /// Ends a scenario whose steps have all passed: takes a last sample, and awaits any effect that is due.
    pub(crate) async fn conclude_rules(&mut self) -> Result<(), StepError> {
        if self.watches.rules.is_empty() {
            return Ok(());
        }
        self.sample(&[], false).await?;
        // An effect that is always just about to come must not keep the scenario going.
        let last_due = self.watches.rules.iter().filter_map(|(_, rule)| rule.due()).max();
        let awaited = |stage: &Self| {
            stage
                .watches
                .rules
                .iter()
                .filter_map(|(_, rule)| rule.due())
                .filter(|due| Some(*due) <= last_due)
                .min()
        };
        while let Some(due) = awaited(self) {
            self.keep_beats().await?;
            self.pause(due, false).await?;
            self.sample(&[], false).await?;
        }
        self.record.end_step(self.now());
        let rules = &self.watches.rules;
        let has_checked = rules.iter().any(|(_, rule)| rule.has_checked());
        let conclusions: Vec<_> = rules.iter().map(|(_, rule)| rule.conclude()).collect();
        conclusions.into_iter().try_for_each(|conclusion| self.accept(conclusion))?;
        if has_checked || self.steps.iter().any(|step| step.checks && !step.is_rule && !step.is_procedure) {
            return Ok(());
        }
        Err(Fault::bench(
            "nothing was checked: no `whenever` came about, and the scenario has no other check",
        )
        .into())
    }

    /// Ends all watching and driving, before the tear-down.
    pub(crate) fn stand_down(&mut self) {
        for (_, rule) in std::mem::take(&mut self.watches).rules {
            self.record.require(rule.requirements());
        }
        self.beats.clear();
    }
}
