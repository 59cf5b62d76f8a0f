//! A length of time as a clock shows it, with as many hours as it takes: `-26:30:00`.

use jiff::SignedDuration;

pub fn clock_text(duration: SignedDuration) -> String {
    let sign = if duration.is_negative() { "-" } else { "" };
    let seconds = duration.as_secs().unsigned_abs();
    let fraction = match duration.subsec_nanos().unsigned_abs() {
        0 => String::new(),
        nanoseconds if nanoseconds % 1000 == 0 => format!(".{:06}", nanoseconds / 1000),
        nanoseconds => format!(".{nanoseconds:09}"),
    };
    format!("{sign}{:02}:{:02}:{:02}{fraction}", seconds / 3600, seconds / 60 % 60, seconds % 60)
}

/// Reads what [`clock_text`] writes, and nothing else.
pub fn read_clock(text: &str) -> Option<SignedDuration> {
    text.parse().ok().filter(|duration| clock_text(*duration) == text)
}
