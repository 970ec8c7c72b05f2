//! Standard error: progress, notes and errors. And Ctrl-C.

use std::fmt::Display;
use std::io::{IsTerminal, Write, stderr};
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};
use mercer::{Monitor, Progress};

/// Work that is over sooner than this shows no bar.
const PATIENCE: Duration = Duration::from_millis(300);

const STEPS: u64 = 1000;

/// The status that shells give a command ended by Ctrl-C.
const INTERRUPTED: i32 = 130;

static BAR: LazyLock<ProgressBar> = LazyLock::new(|| {
    let style = ProgressStyle::with_template("{msg:12} {bar:40} {percent:>3}% {elapsed}");
    ProgressBar::new(STEPS).with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()))
});

/// Shows progress, if standard error is a terminal.
pub struct Bar {
    start: Instant,
}

impl Bar {
    pub fn new() -> Option<Self> {
        stderr().is_terminal().then(|| Self { start: Instant::now() })
    }
}

impl Monitor for Bar {
    fn progress(&self, progress: Progress) {
        if self.start.elapsed() > PATIENCE {
            BAR.set_position((progress.fraction * STEPS as f64) as u64);
            BAR.set_message(progress.stage);
        }
    }
}

/// Removes the progress bar, so that something else can be printed.
pub fn clear() {
    BAR.finish_and_clear();
}

pub fn notes(notes: &[String]) {
    notes.iter().for_each(|note| say("note", note));
}

pub fn error(error: &impl Display) {
    say("error", error);
}

/// Makes Ctrl-C exit at once, whatever is being waited for, and leave no part of a file behind.
pub fn exit_on_interrupt() {
    let exit = || {
        mercer::io::discard_drafts();
        clear();
        std::process::exit(INTERRUPTED);
    };
    // This declines if a signal is being ignored, as under `nohup`. The others then still end the
    // process, and finished files are still whole.
    ctrlc::try_set_handler(exit).ok();
}

fn say(level: &str, message: &impl Display) {
    clear();
    // If standard error is closed, there is nowhere left to say so.
    writeln!(stderr(), "{level}: {message}").ok();
}
