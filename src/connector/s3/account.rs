//! Whose keys sign the requests: the connector's, the environment's, or those of a profile in AWS's own files.

use std::collections::HashMap;
use std::path::PathBuf;

use super::options::BucketOptions;
use crate::error::{Context, Error, Result};

/// With these, a profile gets its keys from a service or from a program, which matchbook never calls.
const INDIRECT: [&str; 5] = ["role_arn", "sso_session", "sso_start_url", "credential_process", "login_session"];

pub struct Keys {
    pub id: String,
    pub secret: String,
    pub token: Option<String>,
}

pub struct Account {
    pub keys: Option<Keys>,
    pub region: String,
}

impl Account {
    pub fn find(options: &BucketOptions) -> Result<Account> {
        let own = Keys::of(
            options.aws_access_key_id.clone(),
            options.aws_secret_access_key.clone(),
            options.aws_session_token.clone(),
        );
        if own.is_none() && (options.aws_access_key_id.is_some() || options.aws_secret_access_key.is_some()) {
            return Err(Error::new("`aws_access_key_id` and `aws_secret_access_key` go together"));
        }
        let exported =
            Keys::of(variable("AWS_ACCESS_KEY_ID"), variable("AWS_SECRET_ACCESS_KEY"), variable("AWS_SESSION_TOKEN"));
        let mut keys = own.or(exported.filter(|_| options.profile.is_none())).filter(|_| !options.anonymous);
        let mut region = options.region_name.clone().or(variable("AWS_REGION")).or(variable("AWS_DEFAULT_REGION"));
        let name = options.profile.clone().or(variable("AWS_PROFILE"));
        if keys.is_none() && !options.anonymous && (name.is_some() || !options.instance_credentials) {
            let mut profile = Profile::read(name)?;
            keys = profile.keys()?;
            region = region.or(profile.settings.remove("region"));
        }
        Ok(Account { keys, region: region.unwrap_or("us-east-1".into()) })
    }
}

impl Keys {
    fn of(id: Option<String>, secret: Option<String>, token: Option<String>) -> Option<Keys> {
        Some(Keys { id: id?, secret: secret?, token })
    }
}

struct Profile {
    /// `None` for the default one, which need not exist.
    name: Option<String>,
    settings: HashMap<String, String>,
}

impl Profile {
    fn read(name: Option<String>) -> Result<Profile> {
        let section = name.as_deref().unwrap_or("default");
        let in_config = if section == "default" { section.to_owned() } else { format!("profile {section}") };
        let mut settings = HashMap::new();
        // The later file wins.
        for (moved_by, file, section) in
            [("AWS_CONFIG_FILE", "config", &*in_config), ("AWS_SHARED_CREDENTIALS_FILE", "credentials", section)]
        {
            let path =
                variable(moved_by).map(PathBuf::from).or_else(|| Some(std::env::home_dir()?.join(".aws").join(file)));
            let Some(path) = path.filter(|path| path.is_file()) else { continue };
            let text = std::fs::read_to_string(&path).context(path.display())?;
            // The parser's message may quote a key.
            let unreadable = |_| Error::new(format!("{} cannot be read", path.display()));
            let mut sections = configparser::ini::Ini::new_cs().read(text).map_err(unreadable)?;
            let entries = sections.remove(section).into_iter().flatten();
            settings.extend(entries.filter_map(|(key, value)| Some((key.to_lowercase(), value?))));
        }
        Ok(Profile { name, settings })
    }

    fn keys(&mut self) -> Result<Option<Keys>> {
        let name = self.name.as_deref().unwrap_or("default");
        let mut take = |key| self.settings.remove(key);
        let keys = Keys::of(take("aws_access_key_id"), take("aws_secret_access_key"), take("aws_session_token"));
        let indirect = INDIRECT.iter().find(|key| self.settings.contains_key(**key));
        match (keys, indirect) {
            (_, Some(key)) => Err(Error::new(format!("the AWS profile `{name}` uses `{key}`, which is not supported")).hint(
                "export its keys with `aws configure export-credentials --format env`, or set `anonymous: true` for a public bucket",
            )),
            (None, _) if self.name.is_some() => Err(Error::new(format!("there is no AWS profile `{name}` with keys"))
                .hint("look in ~/.aws/credentials and ~/.aws/config")),
            (keys, None) => Ok(keys),
        }
    }
}

fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}
