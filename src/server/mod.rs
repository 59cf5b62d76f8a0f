//! HTTP only.

/// Lists a file's handlers once, for both the router (`routes`) and the OpenAPI document (`Api`).
macro_rules! routes {
    ($($handler:ident),* $(,)?) => {
        #[derive(utoipa::OpenApi)]
        #[openapi(paths($($handler),*))]
        pub struct Api;

        pub fn routes(_config: &mut actix_web::web::ServiceConfig) {
            $(_config.service($handler);)*
        }
    };
}

pub mod caller;
pub mod matching;
pub mod reply;
pub mod review;
pub mod session;
