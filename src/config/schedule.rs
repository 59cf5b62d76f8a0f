//! When the server runs a recipe by itself.

use croner::parser::{CronParser, FixedTimeRule, Seconds, Year};
use jiff::Timestamp;
use jiff::tz::TimeZone;
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize};

use super::{Node, from_node};
use crate::error::{Error, Result};

const USUAL_CHECK_SECONDS: u32 = 60;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema, utoipa::ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Schedule {
    /// Minute, hour, day of the month, month and day of the week: `0 6 1 * *` is 6:00 on the 1st of each month.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cron: Option<String>,
    /// That of `cron`, such as `Europe/Paris`. UTC by default.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub time_zone: Option<String>,
    /// Runs it when a file that it reads has changed, and has then stayed the same from one check to the next.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub on_change: bool,
    /// The seconds between two such checks: 60 by default.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub check_seconds: Option<u32>,
}

impl Schedule {
    /// A map, or a cron pattern alone.
    pub fn read(node: &Node) -> Result<Option<Schedule>> {
        if node.is_null() {
            return Ok(None);
        }
        let schedule = if node.is_map() { node.read()? } else { Node::of_one("cron", node.clone()).read()? };
        Schedule::check(&schedule).map_err(|error| error.at(&node.span))?;
        Ok(Some(schedule))
    }

    pub(super) fn deserialize_checked<'de, D: Deserializer<'de>>(input: D) -> Result<Option<Schedule>, D::Error> {
        from_node(input, |node| Schedule::read(&node))
    }

    pub fn check(&self) -> Result<()> {
        if self.cron.is_none() && !self.on_change {
            return Err(Error::new("a schedule needs a `cron`, or `on_change: true`"));
        }
        self.zone()?;
        self.next_after(Timestamp::now()).map(drop)
    }

    pub fn check_seconds(&self) -> u32 {
        self.check_seconds.unwrap_or(USUAL_CHECK_SECONDS)
    }

    fn zone(&self) -> Result<TimeZone> {
        let Some(name) = self.time_zone.as_ref().filter(|name| *name != "UTC") else { return Ok(TimeZone::UTC) };
        let known = || jiff::tz::db().available().map(|name| name.to_string());
        TimeZone::get(name)
            .map_err(|_| Error::unknown("time zone", name, known()))
            .map_err(|error| Error { kind: crate::error::ErrorKind::Invalid, ..error })
    }

    /// A time of day that the clocks skip comes just after the gap, and one that they repeat comes once.
    pub fn next_after(&self, moment: Timestamp) -> Result<Option<Timestamp>> {
        let Some(pattern) = &self.cron else { return Ok(None) };
        let parser = CronParser::builder()
            .seconds(Seconds::Disallowed)
            .year(Year::Disallowed)
            .fixed_time_rule(FixedTimeRule::NoWildcard)
            .build();
        let cron = parser.parse(pattern).map_err(|error| {
            Error::new(format!("`{pattern}` is not a cron pattern: {error}"))
                .hint("write the minute, hour, day of the month, month and day of the week, such as `0 6 1 * *`")
        })?;
        let next = cron.find_next_occurrence(&moment.to_zoned_datetime(self.zone()?), false);
        next.map(|next| Some(next.timestamp())).map_err(|_| Error::new(format!("the time `{pattern}` never comes")))
    }
}
