use sqlx::postgres::PgDatabaseError;

use crate::connector::service::root_cause;
use crate::error::Error;

/// The server's refusal or the connection's failure, after `label`.
pub fn explain(label: &str, error: sqlx::Error) -> Error {
    let Some(refusal) = error.as_database_error().and_then(|error| error.try_downcast_ref::<PgDatabaseError>()) else {
        return Error::new(format!("{label}: the connection failed: {}", root_cause(&error)));
    };
    // After "COPY t, line 3, column c" comes the row itself.
    let place = refusal.r#where().and_then(|place| place.split_once(", line ")?.1.split([':', '\n']).next());
    let error = Error::new(match place {
        Some(place) => format!("{label}: row {place}: {}", refusal.message()),
        None => format!("{label}: {}", refusal.message()),
    });
    match (refusal.code(), refusal.hint()) {
        ("2BP01", _) => error.hint("the recipe changes the table's columns: drop the views that depend on it first"),
        (_, Some(hint)) => error.hint(hint),
        _ => error,
    }
}
