//! Tells the subscribers of `global.notices` how runs ended.
//!
//! A run is awaited from its start, and its notices are stored in the transaction that ends the wait. So each is made
//! once, even if the run or the server is killed.

mod notice;
mod sending;

use std::time::Duration;

use serde::Serialize;
use utoipa::ToSchema;

pub use self::notice::Notice;
use super::Workspace;
use super::jobs::runs::recipe_of;
use crate::config::notices::{Event, Subscriber, public_url};
use crate::connector::Catalog;
use crate::error::{Context, Error, ErrorKind, Result};
use crate::state::notices::Delivery;
use crate::state::{State, now};

/// The wait doubles from 2 seconds up to this.
const LONGEST_WAIT: Duration = Duration::from_secs(60 * 60);
/// About a week's worth.
const MOST_TRIES: u32 = 180;
const DELIVERIES_LISTED: u32 = 100;
/// Where `serve` listens by default.
const USUAL_ADDRESS: &str = "http://localhost:8081";

#[derive(Serialize, ToSchema)]
pub struct NoticeOverview {
    /// The names under `global.notices`.
    pub subscribers: Vec<String>,
    /// The latest, newest first.
    pub sent: Vec<SentNotice>,
}

#[derive(Serialize, ToSchema)]
pub struct SentNotice {
    pub notice: Notice,
    pub delivery: Delivery,
}

/// One for the webhook and one for each mailbox, so that a refusal by one repeats nothing to the others.
fn deliveries(name: &str, subscriber: &Subscriber, notice: &Notice) -> Vec<Delivery> {
    let mailboxes = subscriber.mail.0.iter().map(|mailbox| Some(mailbox.value.clone()));
    let delivery = |mailbox| Delivery {
        id: format!("{:032x}", rand::random::<u128>()),
        subscriber: name.to_owned(),
        mailbox,
        body: serde_json::json!(notice).to_string(),
        created: now(),
        tries: 0,
        next_try: Some(now()),
        delivered: None,
        error: None,
    };
    subscriber.webhook.iter().map(|_| None).chain(mailboxes).map(delivery).collect()
}

impl Workspace {
    /// Makes the notices of the runs that have ended, and tries those that are due while `goes_on`.
    pub fn send_notices(&self, goes_on: impl Fn() -> bool) -> Result<()> {
        let Some(state) = self.existing_state()? else { return Ok(()) };
        state.awaited_runs()?.iter().try_for_each(|id| self.announce(state, id))?;
        if state.due_deliveries()?.is_empty() {
            return Ok(());
        }
        let sender = self.lock_file("notices")?;
        sender.lock()?;
        let config = self.sound_catalog()?.config;
        // Read again, since another process may have sent some meanwhile.
        for mut delivery in state.due_deliveries()?.into_iter().take_while(|_| goes_on()) {
            let outcome = sending::send(&config, &delivery);
            delivery.tries += 1;
            delivery.error = outcome.as_ref().err().map(Error::message);
            delivery.delivered = outcome.is_ok().then(now);
            let wait = Duration::from_secs(2_u64.saturating_pow(delivery.tries)).min(LONGEST_WAIT);
            let may_arrive =
                outcome.is_err_and(|error| error.kind != ErrorKind::NotFound) && delivery.tries < MOST_TRIES;
            delivery.next_try = may_arrive.then(|| now() + wait.as_millis() as i64);
            state.write(|db| delivery.save(db))?;
            if let Some(error) = &delivery.error {
                tracing::warn!("a notice to `{}` did not arrive: {error}", delivery.subscriber);
            }
        }
        Ok(())
    }

    fn announce(&self, state: &State, id: &str) -> Result<()> {
        // Only the server knows whether one of its runs still waits.
        if !self.queue.is_served() && state.run_request(id)?.is_some() {
            return Ok(());
        }
        let details = match self.run_details(id) {
            Err(error) if error.kind == ErrorKind::NotFound => return state.announce(id, &[]),
            details => details?,
        };
        if !details.run.status.has_ended() {
            return Ok(());
        }
        let catalog = self.sound_catalog()?;
        let recipe = recipe_of(&catalog.ownership, &details.run.stored_name);
        let is_about_it = |subscriber: &Subscriber| {
            let Some(names) = &subscriber.recipes else { return true };
            let mut meant = names.0.iter().flat_map(|name| catalog.config.meanings("recipes", name));
            meant.any(|found| (found.project, found.name) == recipe)
        };
        let mut all = Vec::new();
        for notice in Notice::of_run(self, &catalog, &details, &self.address(&catalog)?)? {
            for (name, subscriber) in Subscriber::all(&catalog.config)? {
                if subscriber.wants(notice.event) && is_about_it(&subscriber) {
                    all.extend(deliveries(&name, &subscriber, &notice));
                }
            }
        }
        state.announce(id, &all)
    }

    /// Where people reach the workbench.
    fn address(&self, catalog: &Catalog) -> Result<String> {
        let declared = public_url(&catalog.config)?.map(|address| address.as_str().trim_end_matches('/').to_owned());
        Ok(declared.or_else(|| self.queue.address.get().cloned()).unwrap_or_else(|| USUAL_ADDRESS.to_owned()))
    }

    /// The file with the mistake may be the one that has the subscribers.
    fn sound_catalog(&self) -> Result<Catalog> {
        let catalog = self.catalog()?;
        match catalog.config.first_mistake() {
            Some(mistake) if Subscriber::all(&catalog.config)?.is_empty() => Err(mistake),
            _ => Ok(catalog),
        }
    }

    /// Sends a subscriber a notice now, and says why if it does not arrive.
    pub fn send_test_notice(&self, name: &str) -> Result<()> {
        let catalog = self.catalog()?;
        let subscribers = Subscriber::all(&catalog.config)?;
        let subscriber = subscribers.get(name).ok_or_else(|| Error::unknown("notice", name, subscribers.keys()))?;
        let notice = Notice::bare(Event::Test, "This is a test of matchbook's notices.", self.address(&catalog)?);
        let sent = deliveries(name, subscriber, &notice).into_iter().map(|it| sending::send(&catalog.config, &it));
        Error::all(sent).map(drop)
    }

    pub fn notices(&self) -> Result<NoticeOverview> {
        let sent = |delivery: Delivery| {
            Ok(SentNotice { notice: serde_json::from_str(&delivery.body).context("a notice")?, delivery })
        };
        Ok(NoticeOverview {
            subscribers: Subscriber::all(&self.catalog()?.config)?.into_keys().collect(),
            sent: Error::all(self.state()?.latest_deliveries(DELIVERIES_LISTED)?.into_iter().map(sent))?,
        })
    }
}
