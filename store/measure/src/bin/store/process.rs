//! What Linux says that a process has used.

use std::fs;
use std::time::Duration;

use crate::Result;

/// A line of `/proc/PID/status`, such as `RssAnon` or the peak `VmHWM`.
pub fn memory_bytes(pid: u32, field: &str) -> Result<f64> {
    let status = fs::read_to_string(format!("/proc/{pid}/status"))?;
    let line = status.lines().find_map(|line| line.strip_prefix(field)?.strip_prefix(':'));
    Ok(line.ok_or("no such figure")?.trim_end_matches("kB").trim().parse::<f64>()? * 1024.0)
}

/// The time that this process's live threads have run, in user mode and in the kernel.
pub fn cpu_time() -> Result<Duration> {
    let of_thread = |thread: std::io::Result<fs::DirEntry>| -> Result<Duration> {
        let figures = fs::read_to_string(thread?.path().join("schedstat"))?;
        Ok(Duration::from_nanos(figures.split(' ').next().unwrap_or_default().parse()?))
    };
    fs::read_dir("/proc/self/task")?.map(of_thread).sum()
}
