use serde::Deserialize;

use crate::config::Node;

#[derive(Deserialize)]
pub(super) struct BucketOptions {
    pub(super) bucket: String,
    pub(super) endpoint_url: Option<String>,
    pub(super) region_name: Option<String>,
    pub(super) aws_access_key_id: Option<String>,
    pub(super) aws_secret_access_key: Option<String>,
    pub(super) aws_session_token: Option<String>,
    pub(super) profile: Option<String>,
    /// Sign nothing, whatever keys the environment has.
    #[serde(default)]
    pub(super) anonymous: bool,
    /// Ask the machine, the container or the pod for credentials.
    #[serde(default)]
    pub(super) instance_credentials: bool,
    pub(super) timeout: Option<f64>,
    pub(super) max_tries: Option<usize>,
    #[serde(rename = "signature_version")]
    _signature_version: Option<Node>,
}
