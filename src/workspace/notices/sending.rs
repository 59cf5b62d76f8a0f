//! One try at one delivery.

use std::time::Duration;

use mail_send::SmtpClientBuilder;
use mail_send::mail_builder::MessageBuilder;
use mail_send::mail_builder::headers::text::Text;

use super::Notice;
use crate::config::Config;
use crate::config::notices::{MailServer, Security, Subscriber};
use crate::connector::service::{root_cause, wait};
use crate::error::{Context, Error, ErrorKind, Result};
use crate::state::notices::Delivery;

const LONGEST_WAIT: Duration = Duration::from_secs(15);

/// Fails with `NotFound` if the address is no longer a subscriber's.
pub(super) fn send(config: &Config, delivery: &Delivery) -> Result<()> {
    let gone = || Error::of(ErrorKind::NotFound, "the address has been taken out of `global.notices`");
    let subscriber =
        Subscriber::all(config).map_err(|error| Error::new(error.message()))?.swap_remove(&delivery.subscriber);
    let subscriber = subscriber.ok_or_else(gone)?;
    match (&delivery.mailbox, &subscriber.webhook) {
        (Some(mailbox), _) if subscriber.mail.0.iter().any(|known| **known == *mailbox) => {
            wait(mail(&MailServer::of(config)?, mailbox, delivery))
        }
        (None, Some(address)) => wait(post(address, subscriber.token.as_deref(), delivery)),
        _ => Err(gone()),
    }
}

async fn post(address: &str, token: Option<&str>, delivery: &Delivery) -> Result<()> {
    let client = reqwest::Client::builder().redirect(reqwest::redirect::Policy::none()).timeout(LONGEST_WAIT);
    let request = client.build().context("the HTTP client")?.post(address);
    let request = request.header("content-type", "application/json").header("idempotency-key", &delivery.id);
    let request = token.into_iter().fold(request, reqwest::RequestBuilder::bearer_auth);
    // The address may be a secret.
    let unreached = |error: reqwest::Error| Error::new(format!("the webhook: {}", root_cause(&error.without_url())));
    match request.body(delivery.body.clone()).send().await.map_err(unreached)?.status() {
        status if status.is_success() => Ok(()),
        status => Err(Error::new(format!("the webhook answered {status}"))),
    }
}

async fn mail(server: &MailServer, mailbox: &str, delivery: &Delivery) -> Result<()> {
    let notice: Notice = serde_json::from_str(&delivery.body).context("a notice")?;
    let domain = server.from.rsplit('@').next().unwrap_or_default();
    let message = MessageBuilder::new()
        .message_id(format!("{}@{domain}", delivery.id))
        .from(server.from.as_str())
        .to(mailbox)
        .subject(format!("[matchbook] {}", notice.text.replace(char::is_control, " ")))
        .header("Auto-Submitted", Text::new("auto-generated"))
        .text_body(mail_text(&notice));
    let mut client = SmtpClientBuilder::new(server.host.as_str(), server.port()).map_err(Error::new)?;
    client = client.timeout(LONGEST_WAIT).implicit_tls(server.security == Security::Tls);
    if let (Some(user), Some(password)) = (&server.user, &server.password) {
        client = client.credentials((user.as_str(), password.as_str()));
    }
    // Once the server has taken the message, a failed goodbye is no reason to send it again.
    let exchange = async {
        if server.security == Security::None {
            let mut session = client.connect_plain().await?;
            session.send(message).await?;
            session.quit().await.ok();
        } else {
            let mut session = client.connect().await?;
            session.send(message).await?;
            session.quit().await.ok();
        }
        Ok(())
    };
    let sent = tokio::time::timeout(4 * LONGEST_WAIT, exchange).await.unwrap_or(Err(mail_send::Error::Timeout));
    sent.map_err(|error| Error::new(format!("the mail server {}: {error}", server.host)))
}

fn mail_text(notice: &Notice) -> String {
    let counts = [("Rows read", notice.rows_in), ("Rows out", notice.rows_out)];
    let counts: String = counts.iter().filter_map(|(what, count)| Some(format!("{what}: {}\n", (*count)?))).collect();
    format!("{}\n\n{counts}{}\n", notice.text, notice.link)
}
