//! Status lines and progress bars, on standard error.

use std::collections::BTreeSet;
use std::fmt::Display;
use std::io::Write;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{LazyLock, Mutex};
use std::time::Duration;

use console::style;
use indicatif::{MultiProgress, ProgressBar, ProgressDrawTarget, ProgressFinish, ProgressStyle};

static BARS: LazyLock<MultiProgress> = LazyLock::new(|| {
    let plain = std::env::var_os("NO_COLOR").is_some_and(|value| !value.is_empty());
    MultiProgress::with_draw_target(if plain { ProgressDrawTarget::hidden() } else { ProgressDrawTarget::stderr() })
});

static SILENT: AtomicBool = AtomicBool::new(false);

static QUIET: AtomicBool = AtomicBool::new(false);
static OUTPUT_IS_DATA: AtomicBool = AtomicBool::new(false);

/// From now on there are no status lines and no bars.
pub(crate) fn be_quiet() {
    QUIET.store(true, Ordering::Relaxed);
    BARS.set_draw_target(ProgressDrawTarget::hidden());
}

pub(crate) fn is_quiet() -> bool {
    QUIET.load(Ordering::Relaxed)
}

/// From now on standard output is for another program, so what tests print goes to standard error.
pub(crate) fn reserve_output() {
    OUTPUT_IS_DATA.store(true, Ordering::Relaxed);
}

/// Shows what a test has printed, without its colours where ours are off.
pub(crate) fn echo(text: &str) {
    let is_data = OUTPUT_IS_DATA.load(Ordering::Relaxed);
    let is_coloured = if is_data { console::colors_enabled_stderr() } else { console::colors_enabled() };
    let text = if is_coloured { text.into() } else { crate::model::text::without_colours(text) };
    let mut stream: Box<dyn Write> = if is_data { Box::new(std::io::stderr()) } else { Box::new(std::io::stdout()) };
    let _ = BARS.suspend(|| stream.write_all(text.as_bytes()).and_then(|()| stream.flush()));
}

/// Does `work` while no thread prints a line.
pub(crate) fn silently<T>(work: impl FnOnce() -> T) -> T {
    let before = SILENT.swap(true, Ordering::Relaxed);
    let done = work();
    SILENT.store(before, Ordering::Relaxed);
    done
}

/// Prints a line above the bars.
pub(crate) fn line(text: impl Display) {
    if SILENT.load(Ordering::Relaxed) {
        return;
    }
    // One write, so that lines of several threads stay whole. With standard error closed there is nobody to tell.
    let text = format!("{text}\n");
    let _ = BARS.suspend(|| std::io::stderr().write_all(text.as_bytes()));
}

/// A status line in cargo's manner.
pub(crate) fn status(verb: &str, what: impl Display) {
    if is_quiet() {
        return;
    }
    line(format_args!("{:>12} {what}", style(verb).for_stderr().green().bold()));
}

pub(crate) fn error(text: impl Display) {
    line(format_args!("{} {text}", style("error:").for_stderr().red().bold()));
}

/// Warns, unless this process has given the same warning before.
pub(crate) fn warn_once(text: impl Into<String>) {
    static GIVEN: Mutex<BTreeSet<String>> = Mutex::new(BTreeSet::new());
    let text = text.into();
    if super::threads::lock(&GIVEN).insert(text.clone()) {
        line(format_args!("{} {text}", style("warning:").for_stderr().yellow().bold()));
    }
}

/// Shows each command that is started from now on.
pub(crate) fn be_verbose() {
    struct AboveBars;
    impl Write for AboveBars {
        fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
            status("Starting", String::from_utf8_lossy(bytes).trim());
            Ok(bytes.len())
        }
        fn flush(&mut self) -> std::io::Result<()> {
            Ok(())
        }
    }
    let lines = tracing_subscriber::fmt().with_writer(|| AboveBars).with_max_level(tracing::Level::DEBUG);
    // A program that calls the library may have a subscriber of its own, which then gets the lines.
    let _ = lines.without_time().with_level(false).with_target(false).try_init();
}

/// Hides the bars while `ask` talks to the user.
pub(crate) fn suspend<T>(ask: impl FnOnce() -> T) -> T {
    BARS.suspend(ask)
}

/// What a bar counts.
#[derive(Clone, Copy)]
pub(crate) enum Meter {
    Bytes(u64),
    Items(u64),
    Time,
}

/// A progress bar that goes away when dropped. It is drawn only on a terminal.
pub(crate) fn bar(verb: &'static str, what: impl Into<String>, meter: Meter) -> ProgressBar {
    let (length, gauge) = match meter {
        Meter::Bytes(total) => (total, "[{bar:24}] {bytes}/{total_bytes}"),
        Meter::Items(total) => (total, "[{bar:24}] {pos}/{len}"),
        Meter::Time => (0, "{spinner} {elapsed}"),
    };
    let template = format!("{{prefix:>12.cyan.bold}} {gauge} {{wide_msg}}");
    let look = ProgressStyle::with_template(&template).expect("the template is valid").progress_chars("=> ");
    let bar = ProgressBar::with_draw_target(Some(length), ProgressDrawTarget::hidden());
    let bar = bar.with_style(look).with_prefix(verb).with_message(what.into()).with_finish(ProgressFinish::AndClear);
    let bar = BARS.add(bar);
    if !bar.is_hidden() {
        bar.enable_steady_tick(Duration::from_millis(120));
    }
    bar
}

/// A line that names the tests that are running. It announces each that is slow, once.
#[derive(Default)]
pub(crate) struct Activity {
    /// It appears only for tests that are still running when they are first looked at.
    bar: Option<ProgressBar>,
    announced: BTreeSet<String>,
}

impl Activity {
    /// A test is slow after this, or after half its limit if that is less.
    const SLOW: Duration = Duration::from_secs(60);

    /// `running` has each test's name with its time so far, and `limit` is the time that each has.
    pub(crate) fn show<'a>(&mut self, running: impl Iterator<Item = (&'a str, Duration)>, limit: Duration) {
        let printable = |name: &str| name.replace(char::is_control, " ");
        let mut running: Vec<_> = running.collect();
        running.sort_by_key(|(name, so_far)| (std::cmp::Reverse(*so_far), *name));
        for (name, so_far) in running.iter().filter(|(_, so_far)| *so_far > Self::SLOW.min(limit / 2)) {
            if self.announced.insert((*name).to_owned()) {
                let (name, so_far, limit) = (printable(name), so_far.as_secs_f64().ceil(), limit.as_secs_f64());
                status(
                    "Slow",
                    format_args!("{name} has run for {so_far} s; its limit is {limit} s, which --timeout raises"),
                );
            }
        }
        if !BARS.is_hidden() && !running.is_empty() {
            let names: Vec<_> = running.iter().map(|(name, _)| printable(name)).collect();
            self.bar.get_or_insert_with(|| bar("Testing", "", Meter::Time)).set_message(names.join(", "));
        }
    }
}
