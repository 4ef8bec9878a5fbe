//! Shows a run as it goes: a bar for each target on a terminal, a line for each scenario in a pipe.
//! Failures are shown in full as soon as they happen.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError, mpsc};
use std::time::Duration;

use console::{Term, style};
use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};
use stonerig_core::output::printable;
use stonerig_core::results::{Outcome, ScenarioResult};
use tokio::sync::Notify;

use crate::terminal::{self, say};
use crate::{describe_failure, text};

type Observer = Arc<dyn Fn(&ScenarioResult) + Send + Sync>;

const WRITE_INTERVAL: Duration = Duration::from_millis(20);

pub struct Progress {
    draws_bars: bool,
    /// It shows every step, with what was read.
    is_verbose: bool,
    /// Lines are written in batches, to spare a system call a scenario.
    unwritten: Arc<Unwritten>,
}

#[derive(Default)]
struct Unwritten {
    lines: Mutex<Vec<String>>,
    grew: Notify,
}

impl Unwritten {
    fn lines(&self) -> MutexGuard<'_, Vec<String>> {
        self.lines.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Progress {
    /// Bars would draw over what an operator types, so `has_prompts` leaves them out.
    pub fn on_standard_output(is_verbose: bool, has_prompts: bool) -> Self {
        let is_screen = Term::stdout().is_term() && !ProgressDrawTarget::stdout().is_hidden();
        Self { draws_bars: is_screen && !is_verbose && !has_prompts, is_verbose, unwritten: Arc::default() }
    }

    /// Shows what the observers are told until the work is done.
    pub async fn during<T>(&self, work: impl Future<Output = T>) -> T {
        let mut work = std::pin::pin!(work);
        loop {
            let done = tokio::select! {
                output = &mut work => Ok(output),
                () = self.unwritten.grew.notified() => tokio::time::timeout(WRITE_INTERVAL, &mut work).await,
            };
            let lines = std::mem::take(&mut *self.unwritten.lines());
            if !lines.is_empty() {
                say!("{}", lines.join("\n"));
            }
            if let Ok(output) = done {
                return output;
            }
        }
    }

    /// The observer of one target. Its bar goes when it is dropped.
    pub fn observer(&self, target: &str, scenarios: usize) -> Observer {
        let (target, unwritten, is_verbose) =
            (printable(target).into_owned(), Arc::clone(&self.unwritten), self.is_verbose);
        let bar = self.draws_bars.then(|| Bar::new(&target, scenarios));
        Arc::new(move |result| {
            if bar.is_none() || !matches!(result.last.outcome, Outcome::Passed | Outcome::NotRun) {
                let steps = result.last.timeline.as_deref().filter(|_| is_verbose).map(text::describe_steps);
                let line = describe(&target, result) + &steps.unwrap_or_default();
                unwritten.lines().push(line);
                unwritten.grew.notify_one();
            }
            bar.iter().for_each(|bar| bar.advance(result));
        })
    }
}

/// A progress bar with a thread of its own, since a terminal that is paused blocks whoever draws on it.
pub struct Bar(mpsc::Sender<(String, bool)>);

impl Bar {
    pub fn new(label: &str, scenarios: usize) -> Self {
        let (sender, news) = mpsc::channel();
        let label = label.to_owned();
        std::thread::spawn(move || {
            let look = ProgressStyle::with_template("{prefix:>10.bold} {bar:30.cyan} {pos}/{len} {wide_msg}");
            let bar = terminal::bars().add(ProgressBar::new(scenarios as u64)).with_prefix(label);
            bar.set_style(look.unwrap_or_else(|_| ProgressStyle::default_bar()).progress_chars("━╸─"));
            for (name, is_new) in news {
                bar.set_message(name);
                bar.inc(u64::from(is_new));
            }
            bar.finish_and_clear();
        });
        Self(sender)
    }

    pub fn advance(&self, result: &ScenarioResult) {
        let _ = self.0.send((printable(&result.name).into_owned(), result.earlier_attempts.is_empty()));
    }
}

fn describe(target: &str, result: &ScenarioResult) -> String {
    let outcome = result.last.outcome;
    if matches!(outcome, Outcome::Failed | Outcome::Error) {
        let description = describe_failure(target, result);
        let (headline, rest) = description.split_once('\n').unwrap_or((&description, ""));
        let headline =
            if outcome == Outcome::Failed { style(headline).red() } else { style(headline).yellow() };
        return format!("\n{}\n{rest}\n", headline.bold());
    }
    let why = result.last.message.as_ref().map(|why| format!(": {}", why.lines().next().unwrap_or_default()));
    let line =
        format!("{outcome} on {target}: {} ({}){}", result.name, result.location(), why.unwrap_or_default());
    printable(&line).replace('\n', " ")
}
