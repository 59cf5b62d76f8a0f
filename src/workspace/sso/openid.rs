//! OpenID Connect's authorization code flow, with PKCE.

use std::time::Duration;

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use jsonwebtoken::jwk::Jwk;
use jsonwebtoken::{Algorithm, DecodingKey, Validation};
use reqwest::{Client, RequestBuilder};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value as Json;
use sha2::{Digest, Sha256};
use url::{Host, Url, form_urlencoded};

use super::Provider;
use crate::error::{Context, Error, Result};

const LONGEST_WAIT: Duration = Duration::from_secs(15);
const SCOPES: [&str; 3] = ["openid", "profile", "email"];

/// One browser's attempt to sign in.
pub struct Attempt {
    /// Random, and kept in a cookie of that browser. The state, the nonce and the code verifier all derive from it.
    pub secret: String,
    /// This server's callback route for the provider.
    pub callback: String,
}

/// What a provider publishes about itself.
#[derive(Deserialize)]
struct Discovery {
    issuer: String,
    authorization_endpoint: String,
    token_endpoint: String,
    jwks_uri: String,
    userinfo_endpoint: Option<String>,
    token_endpoint_auth_methods_supported: Option<Vec<String>>,
}

#[derive(Deserialize)]
struct Tokens {
    id_token: String,
    access_token: String,
}

#[derive(Deserialize)]
struct KeySet {
    /// Read one by one, so that a key of an unknown kind spoils no other.
    keys: Vec<Json>,
}

impl Attempt {
    /// Depends on the callback too, so that what was sent to one provider is of no use with another.
    fn derived(&self, purpose: &str) -> String {
        URL_SAFE_NO_PAD.encode(blake3::derive_key(purpose, format!("{} {}", self.secret, self.callback).as_bytes()))
    }

    fn state(&self) -> String {
        self.derived("matchbook sign-on state")
    }

    fn nonce(&self) -> String {
        self.derived("matchbook sign-on nonce")
    }

    fn code_verifier(&self) -> String {
        self.derived("matchbook sign-on code verifier")
    }

    fn redirect_uri<'a>(&'a self, provider: &'a Provider) -> &'a str {
        provider.redirect_uri.as_deref().unwrap_or(&self.callback)
    }

    pub(super) async fn authorization_url(&self, provider: &Provider) -> Result<String> {
        let mut url = secure(&discover(&client()?, provider).await?.authorization_endpoint)?;
        let scopes: Vec<&str> = SCOPES.into_iter().chain(provider.scopes.iter().map(String::as_str)).collect();
        url.query_pairs_mut()
            .append_pair("response_type", "code")
            .append_pair("client_id", &provider.client_id)
            .append_pair("redirect_uri", self.redirect_uri(provider))
            .append_pair("scope", &scopes.join(" "))
            .append_pair("state", &self.state())
            .append_pair("nonce", &self.nonce())
            .append_pair("code_challenge", &URL_SAFE_NO_PAD.encode(Sha256::digest(self.code_verifier())))
            .append_pair("code_challenge_method", "S256");
        Ok(url.into())
    }

    /// What the provider says of the person, once all of it has been verified.
    pub(super) async fn claims(&self, provider: &Provider, state: &str, code: &str) -> Result<Json> {
        if blake3::hash(state.as_bytes()) != blake3::hash(self.state().as_bytes()) {
            return Err(Error::new("the state is not the one that this browser was given"));
        }
        let client = client()?;
        let discovery = discover(&client, provider).await?;
        let tokens: Tokens = fetch(self.token_request(&client, provider, &discovery, code)?, "the tokens").await?;
        let keys: KeySet = fetch(client.get(secure(&discovery.jwks_uri)?), "the provider's keys").await?;
        let mut claims = verified(&tokens.id_token, keys, &discovery.issuer, &provider.client_id)?;
        if claims["nonce"] != self.nonce() {
            return Err(Error::new("the ID token has the nonce of another attempt"));
        }
        // Some providers keep the groups out of the token.
        let lacks_groups = !provider.groups.is_empty() && claims[provider.groups_claim()].is_null();
        if let Some(endpoint) = discovery.userinfo_endpoint.filter(|_| lacks_groups) {
            let request = client.get(secure(&endpoint)?).bearer_auth(tokens.access_token);
            let profile: Json = fetch(request, "the user's profile").await?;
            if profile["sub"] != claims["sub"] {
                return Err(Error::new("the profile is that of another subject than the ID token's"));
            }
            claims[provider.groups_claim()] = profile[provider.groups_claim()].clone();
        }
        Ok(claims)
    }

    fn token_request(
        &self,
        client: &Client,
        provider: &Provider,
        discovery: &Discovery,
        code: &str,
    ) -> Result<RequestBuilder> {
        let mut request = client.post(secure(&discovery.token_endpoint)?);
        let mut form = form_urlencoded::Serializer::new(String::new());
        form.append_pair("grant_type", "authorization_code")
            .append_pair("code", code)
            .append_pair("redirect_uri", self.redirect_uri(provider))
            .append_pair("code_verifier", &self.code_verifier());
        let methods = discovery.token_endpoint_auth_methods_supported.as_ref();
        let takes_basic = methods.is_none_or(|methods| methods.iter().any(|method| method == "client_secret_basic"));
        let encoded = |text: &str| form_urlencoded::byte_serialize(text.as_bytes()).collect::<String>();
        match &provider.client_secret {
            Some(secret) if takes_basic => {
                request = request.basic_auth(encoded(&provider.client_id), Some(encoded(secret)))
            }
            secret => {
                form.append_pair("client_id", &provider.client_id);
                form.extend_pairs(secret.iter().map(|secret| ("client_secret", secret)));
            }
        }
        Ok(request.header("content-type", "application/x-www-form-urlencoded").body(form.finish()))
    }
}

/// The claims of an ID token that the provider has signed for this client, and that has not expired.
fn verified(id_token: &str, keys: KeySet, issuer: &str, client_id: &str) -> Result<Json> {
    let header = jsonwebtoken::decode_header(id_token).context("the ID token")?;
    if matches!(header.alg, Algorithm::HS256 | Algorithm::HS384 | Algorithm::HS512) {
        return Err(Error::new("the ID token is not signed with one of the provider's public keys"));
    }
    let mut validation = Validation::new(header.alg);
    validation.set_issuer(&[issuer]);
    validation.set_audience(&[client_id]);
    validation.set_required_spec_claims(&["iss", "aud", "exp", "sub"]);
    let keys = keys.keys.into_iter().filter_map(|key| serde_json::from_value::<Jwk>(key).ok());
    let mut refusal = Error::new("the ID token is signed with a key that the provider does not publish");
    for key in keys.filter(|key| header.kid.is_none() || key.common.key_id == header.kid) {
        let token =
            DecodingKey::from_jwk(&key).and_then(|key| jsonwebtoken::decode::<Json>(id_token, &key, &validation));
        match token.context("the ID token") {
            Ok(token) if token.claims["azp"].as_str().is_none_or(|party| party == client_id) => return Ok(token.claims),
            Ok(_) => return Err(Error::new("the ID token was issued to another client")),
            Err(error) => refusal = error,
        }
    }
    Err(refusal)
}

async fn discover(client: &Client, provider: &Provider) -> Result<Discovery> {
    let issuer = provider.issuer.trim_end_matches('/');
    let request = client.get(secure(&format!("{issuer}/.well-known/openid-configuration"))?);
    let discovery: Discovery = fetch(request, "the provider's configuration").await?;
    match discovery.issuer.trim_end_matches('/') == issuer {
        true => Ok(discovery),
        false => Err(Error::new(format!("the provider calls itself `{}`, not `{issuer}`", discovery.issuer))),
    }
}

/// Keys and tokens cross the network only under TLS.
fn secure(address: &str) -> Result<Url> {
    let url = Url::parse(address).context(address)?;
    let is_this_machine = match url.host() {
        Some(Host::Domain(name)) => name == "localhost",
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        None => false,
    };
    match url.scheme() {
        "https" => Ok(url),
        "http" if is_this_machine => Ok(url),
        _ => Err(Error::new(format!("`{address}` must start with `https://`"))),
    }
}

fn client() -> Result<Client> {
    Client::builder()
        .redirect(reqwest::redirect::Policy::none())
        .timeout(LONGEST_WAIT)
        .build()
        .context("the HTTP client")
}

async fn fetch<T: DeserializeOwned>(request: RequestBuilder, what: &str) -> Result<T> {
    let response = request.header("accept", "application/json").send().await.context(what)?;
    let status = response.status();
    let body = response.bytes().await.context(what)?;
    if !status.is_success() {
        let refusal: Json = serde_json::from_slice(&body).unwrap_or_default();
        let code = refusal["error"].as_str().unwrap_or_default();
        return Err(Error::new(format!("{what}: the provider answered {status} {code}")));
    }
    serde_json::from_slice(&body).context(what)
}
