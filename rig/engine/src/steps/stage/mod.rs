//! What steps run on: the devices, one clock and one timeline.

mod driving;
mod sampler;
mod watching;

use std::any::Any;
use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use stonerig_core::device::{Device, Interval, Reading};
use stonerig_core::error::{Fault, FaultKind};
use stonerig_core::results::{Answer, Measurement, Timeline};
use stonerig_core::tags::{Tag, Value};

use super::{Operator, Step};
use crate::mismatch::StepError;
use crate::snapshot::{Expectation, Observation};
use crate::timeline::Record;
pub(crate) use driving::Motion;
pub(crate) use sampler::Cost;

/// The devices, and what the steps of one scenario share.
pub struct Stage {
    /// The device under test.
    pub device: Device,
    pub measurements: Vec<Measurement>,
    pub(crate) equipment: Vec<Device>,
    pub(crate) operator: Option<Arc<dyn Operator>>,
    pub(crate) answers: Vec<Answer>,
    pub(crate) remarks: Vec<String>,
    /// By tag name, here and below.
    pub(crate) noted: HashMap<String, Reading>,
    /// What the last `changes` saw.
    pub(crate) changed_to: HashMap<String, Value>,
    /// The named groups that the console has matched.
    pub(crate) captured: HashMap<String, String>,
    pub(crate) observations: Vec<Observation>,
    pub(crate) tally: Tally,
    /// The rig has not done its part in time, so a failure would not be the device's fault.
    pub(crate) doubt: Option<Fault>,
    /// A restart that is due has already shown itself.
    pub(crate) has_restarted: bool,
    /// No step has written since the scenario's known state was set up.
    pristine: bool,
    /// Those of the scenario, with its set-up and tear-down, and the one that is being played.
    steps: Arc<[Arc<Step>]>,
    position: usize,
    /// When the step before took effect.
    effect: Interval,
    /// The present step has set `effect` itself.
    has_kept_time: bool,
    sampler: sampler::Sampler,
    watches: watching::Watches,
    beats: Vec<driving::Beat>,
    record: Record,
    states: Vec<Box<dyn Any>>,
}

/// What the scenario's steps have done so far. A plugin that remembers something about the device
/// sees from this when that is out of date.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Tally {
    /// Generic steps that wrote a tag or restarted the device.
    pub generic_writes: usize,
    /// Checking steps that passed.
    pub checks: usize,
}

/// The device under test and its equipment, between scenarios.
pub struct Devices {
    pub under_test: Device,
    pub equipment: Vec<Device>,
}

impl Devices {
    pub fn iter_mut(&mut self) -> impl Iterator<Item = &mut Device> {
        std::iter::once(&mut self.under_test).chain(&mut self.equipment)
    }

    /// The equipment goes first, since the device under test holds every lock.
    pub async fn close(self) {
        for device in self.equipment {
            device.close().await;
        }
        self.under_test.close().await;
    }
}

impl Stage {
    pub(crate) fn new(devices: Devices, steps: Arc<[Arc<Step>]>) -> Self {
        Self {
            device: devices.under_test,
            equipment: devices.equipment,
            measurements: Vec::new(),
            operator: None,
            answers: Vec::new(),
            remarks: Vec::new(),
            noted: HashMap::new(),
            changed_to: HashMap::new(),
            captured: HashMap::new(),
            observations: Vec::new(),
            tally: Tally::default(),
            doubt: None,
            has_restarted: false,
            pristine: true,
            steps,
            position: 0,
            effect: Interval::default(),
            has_kept_time: false,
            sampler: Default::default(),
            watches: Default::default(),
            beats: Vec::new(),
            record: Record::default(),
            states: Vec::new(),
        }
    }

    pub(crate) fn into_devices(self) -> Devices {
        Devices { under_test: self.device, equipment: self.equipment }
    }

    pub(crate) fn devices(&mut self) -> impl Iterator<Item = &mut Device> {
        std::iter::once(&mut self.device).chain(&mut self.equipment)
    }

    /// The device that has this tag.
    pub fn device_of(&mut self, tag: &Tag) -> &mut Device {
        tag.device.checked_sub(1).and_then(|n| self.equipment.get_mut(n)).unwrap_or(&mut self.device)
    }

    /// On the clock of the device under test.
    pub fn now(&self) -> Duration {
        self.device.now()
    }

    /// Whether the device is still in the known state that the scenario began in.
    pub fn is_pristine(&self) -> bool {
        self.pristine
    }

    pub fn tally(&self) -> Tally {
        self.tally
    }

    /// What a plugin's steps share within one scenario: one value of each type, at first its default.
    pub fn state<T: Any + Default>(&mut self) -> &mut T {
        if !self.states.iter().any(|state| state.is::<T>()) {
            self.states.push(Box::new(T::default()));
        }
        self.states.iter_mut().find_map(|state| state.downcast_mut()).expect("it was just added")
    }

    /// Compares a drawing with the stored one; a difference fails and leaves a pending file. A drawing
    /// whose first line names the columns and whose other lines start with a label is shown as a grid.
    pub fn check_snapshot(&mut self, snapshot: &Expectation, drawing: &str) -> Result<(), StepError> {
        let observation = snapshot.observe(drawing);
        let checked = observation.check();
        self.observations.push(observation);
        checked
    }

    /// Until a step writes, times are measured from here.
    pub(crate) async fn start_clock(&mut self) -> Result<(), StepError> {
        if self.steps.iter().any(|step| step.is_timed) {
            self.measure_round_trips().await?;
        }
        self.record = Record::new(self.now());
        self.restart_clock(0).await
    }

    /// As if a write had taken effect just before the step at `next`.
    pub(crate) async fn restart_clock(&mut self, next: usize) -> Result<(), StepError> {
        self.look_before(next).await?;
        self.took_effect(Interval::at(self.now()));
        self.arm(next, self.effect);
        Ok(())
    }

    pub(crate) async fn play(&mut self, position: usize) -> Result<(), StepError> {
        if self.device.context().is_cancelled() && !self.steps[position].cleans_up {
            return Err(Fault::interrupted().into());
        }
        (self.position, self.has_kept_time) = (position, false);
        self.record.begin_step(position, self.now());
        let played = self.act(Arc::clone(&self.steps[position])).await;
        self.record.end_step(self.now());
        played
    }

    /// What it seldom awaits is boxed, since its own future is allocated for each step.
    async fn act(&mut self, step: Arc<Step>) -> Result<(), StepError> {
        let next = self.position + 1;
        self.sampler.begin_step();
        self.keep_beats().await?;
        if step.writes {
            self.look_before(next).await?;
        }
        let causes_restart = step.writes && self.steps.get(next).is_some_and(|next| next.awaits_restart);
        self.watches.suspended = causes_restart || step.awaits_restart;
        let began = self.now();
        match step.action.play(self).await {
            Err(StepError::Fault(fault)) if causes_restart && fault.kind() == FaultKind::Restarted => {
                self.device.accept_restart();
                self.has_restarted = true;
                self.took_effect(Interval { earliest: began, latest: self.now() });
            }
            played => played?,
        }
        self.watches.suspended = causes_restart;
        self.pristine &= !step.writes;
        self.tally.checks += usize::from(step.checks);
        if !self.has_kept_time {
            if step.writes {
                self.arm(next, Interval { earliest: began, latest: self.now() });
            }
            self.keep_watching().await?;
            self.took_effect(Interval::at(self.now()));
        }
        Ok(())
    }

    pub(crate) fn took_effect(&mut self, when: Interval) {
        (self.effect, self.has_kept_time) = (when, true);
    }

    /// When the step before took effect.
    pub(crate) fn effect(&self) -> Interval {
        self.effect
    }

    /// `describe` gives the text and the line of the step at a position.
    pub(crate) fn take_timeline(
        &mut self,
        failed_at: Option<Duration>,
        describe: impl Fn(usize) -> (String, usize),
    ) -> Timeline {
        std::mem::take(&mut self.record).finish(failed_at, describe)
    }
}
