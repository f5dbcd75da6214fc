//! This process's memory, where the system tells it.

pub(super) fn resident_mb() -> Option<u64> {
    megabytes("VmRSS:")
}

pub(super) fn peak_mb() -> Option<u64> {
    megabytes("VmHWM:")
}

fn megabytes(field: &str) -> Option<u64> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let size = status.lines().find_map(|line| line.strip_prefix(field))?;
    Some(size.trim().strip_suffix(" kB")?.parse::<u64>().ok()? / 1024)
}
