//! `global.notices` and `global.mail`: who is told of what.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use url::Url;

use super::{Config, OneOrMany, Spanned};
use crate::error::{Error, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, utoipa::ToSchema)]
#[serde(rename_all = "snake_case")]
#[schema(as = NoticeEvent)]
pub enum Event {
    /// Also a run that was interrupted.
    Failed,
    Rejected,
    /// A match has something new, changed or gone.
    NewMatches,
    /// Sent on demand.
    Test,
}

/// One entry of `global.notices`.
#[derive(Deserialize)]
pub struct Subscriber {
    pub webhook: Option<Spanned<String>>,
    /// Sent to the webhook as a bearer token.
    pub token: Option<String>,
    #[serde(default)]
    pub mail: OneOrMany<Spanned<String>>,
    /// All of them by default.
    pub events: Option<OneOrMany<Event>>,
    /// Likewise.
    pub recipes: Option<OneOrMany<Spanned<String>>>,
}

#[derive(Deserialize)]
pub struct MailServer {
    pub host: String,
    port: Option<u16>,
    #[serde(default)]
    pub security: Security,
    pub user: Option<String>,
    pub password: Option<Spanned<String>>,
    pub from: Spanned<String>,
}

#[derive(Clone, Copy, Default, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Security {
    #[default]
    Starttls,
    Tls,
    None,
}

impl Subscriber {
    pub fn all(config: &Config) -> Result<IndexMap<String, Subscriber>> {
        let all: IndexMap<String, Spanned<Subscriber>> = config.global(&["notices"])?.unwrap_or_default();
        let checked = |(name, subscriber): (String, Spanned<Subscriber>)| {
            subscriber.check(Subscriber::check_addresses).map(|()| (name, subscriber.value))
        };
        Ok(Error::all(all.into_iter().map(checked))?.into_iter().collect())
    }

    fn check_addresses(&self) -> Result<()> {
        if self.webhook.is_none() && self.mail.0.is_empty() {
            return Err(Error::new("a notice needs a `webhook`, or addresses in `mail`"));
        }
        self.webhook.iter().try_for_each(|address| address.check(|address| web_address(address)).map(drop))?;
        self.mail.0.iter().try_for_each(check_mailbox)
    }

    pub fn wants(&self, event: Event) -> bool {
        self.events.as_ref().is_none_or(|events| events.0.contains(&event))
    }
}

impl MailServer {
    pub fn of(config: &Config) -> Result<MailServer> {
        let missing = || Error::new("a notice by mail needs `global.mail`").hint("give it a `host` and a `from`");
        let server: MailServer = config.global(&["mail"])?.ok_or_else(missing)?;
        check_mailbox(&server.from)?;
        match &server.password {
            Some(password) if server.security == Security::None => {
                Err(Error::new("a password is not sent with `security: none`").at(&password.span))
            }
            _ => Ok(server),
        }
    }

    pub fn port(&self) -> u16 {
        self.port.unwrap_or(match self.security {
            Security::Starttls => 587,
            Security::Tls => 465,
            Security::None => 25,
        })
    }
}

/// `global.public_url`, where people reach the workbench.
pub fn public_url(config: &Config) -> Result<Option<Url>> {
    let declared = config.global::<Spanned<String>>(&["public_url"])?;
    declared.map(|address| address.check(|address| web_address(address))).transpose()
}

pub fn check(config: &Config) -> Result<()> {
    public_url(config)?;
    for subscriber in Subscriber::all(config)?.values() {
        if !subscriber.mail.0.is_empty() {
            MailServer::of(config)?;
        }
        let mut recipes = subscriber.recipes.iter().flat_map(|recipes| &recipes.0);
        recipes.try_for_each(|recipe| config.find("recipe", recipe).map(drop))?;
    }
    Ok(())
}

/// The refusal does not quote it, since a webhook's address is often its secret.
fn web_address(text: &str) -> Result<Url> {
    let address = Url::parse(text).ok().filter(|address| ["http", "https"].contains(&address.scheme()));
    address.ok_or_else(|| Error::new("expected an address that starts with `https://` or `http://`"))
}

fn check_mailbox(address: &Spanned<String>) -> Result<()> {
    let is_plain = address.chars().all(|letter| letter.is_ascii_graphic() && !"<>,;\"".contains(letter));
    match address.split_once('@') {
        Some((name, domain)) if is_plain && !name.is_empty() && !domain.is_empty() => Ok(()),
        _ => Err(Error::new("expected one mail address, such as `ana@example.org`").at(&address.span)),
    }
}
