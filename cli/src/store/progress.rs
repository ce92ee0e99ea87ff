//! How far a long run has come, on standard error.

use std::io::{self, Write};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

/// Where there is no terminal to redraw, a line is logged this often.
const LOG_INTERVAL: Duration = Duration::from_secs(10);

/// It disappears when its last clone is dropped.
#[derive(Clone)]
pub struct Progress {
    bar: ProgressBar,
    logged_at: Instant,
}

impl Progress {
    /// `verb` says what has happened to the sessions that are counted.
    pub fn new(verb: &'static str) -> Self {
        let style = ProgressStyle::with_template("{spinner} {human_pos} sessions {msg}, {elapsed}");
        let bar = ProgressBar::no_length()
            .with_style(style.expect("the template is valid"))
            .with_message(verb)
            .with_finish(ProgressFinish::AndClear);
        bar.enable_steady_tick(Duration::from_millis(200));
        Self { bar, logged_at: Instant::now() }
    }

    pub fn set(&mut self, sessions: u64) {
        self.bar.set_position(sessions);
        if self.logged_at.elapsed() >= LOG_INTERVAL && self.bar.is_hidden() {
            self.logged_at = Instant::now();
            self.warn(&format!("{sessions} sessions {} so far", self.bar.message()));
        }
    }

    /// Prints a line above the count.
    pub fn warn(&self, message: &str) {
        // The work goes on if standard error is closed.
        _ = self.bar.suspend(|| writeln!(io::stderr(), "sesspack: {message}"));
    }
}
