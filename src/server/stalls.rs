//! A request whose body stops coming gives up its connection and its file.

use std::io;
use std::time::Duration;

use actix_web::HttpMessage;
use actix_web::dev::{Payload, ServiceRequest};
use actix_web::error::PayloadError;
use futures_util::{StreamExt, stream};

use crate::config::Config;
use crate::error::Result;

const USUAL_SECONDS: u32 = 60;

/// `global.upload.stall_seconds`.
pub(super) fn longest_silence(config: &Config) -> Result<Duration> {
    let seconds: u32 = config.global(&["upload", "stall_seconds"])?.unwrap_or(USUAL_SECONDS);
    Ok(Duration::from_secs(seconds.max(1).into()))
}

/// Makes the body fail once its reader has waited that long for more. A slow one may take any time in all.
pub(super) fn watch(request: &mut ServiceRequest, longest: Duration) {
    let chunks = stream::unfold(Some(request.take_payload()), move |body| async move {
        let mut body = body?;
        match tokio::time::timeout(longest, body.next()).await {
            Ok(chunk) => Some((chunk?, Some(body))),
            Err(_) => {
                let silence = format!("nothing came for {} seconds", longest.as_secs());
                Some((Err(PayloadError::Io(io::Error::new(io::ErrorKind::TimedOut, silence))), None))
            }
        }
    });
    request.set_payload(Payload::Stream { payload: Box::pin(chunks.fuse()) });
}
