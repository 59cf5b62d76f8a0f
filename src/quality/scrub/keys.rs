//! The keys of scrub rules, for editors to suggest. They come from the structs that read them.

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde_json::json;

use super::anonymise::AnonymiseParams;
use super::field::{Fallback, FieldParams};
use super::number::NumberParams;
use super::session::SessionParams;
use super::test::{DateParams, LookupParams, StringParams};
use super::{Declaration, RuleType, UniquenessParams};
use crate::quality::options::{keys_of, keys_schema};

pub fn rules_schema(generator: &mut SchemaGenerator) -> Schema {
    let mut params = keys_schema(&[
        ("For `String` rules.", keys_of::<StringParams>()),
        ("For `Number` rules.", keys_of::<NumberParams>()),
        ("For `Date` rules.", keys_of::<DateParams>()),
        ("For `Lookup` rules.", keys_of::<LookupParams>()),
        ("For `Uniqueness` rules.", keys_of::<UniquenessParams>()),
        ("For `Session` rules.", keys_of::<SessionParams>()),
        ("For any rule on one column.", keys_of::<FieldParams>()),
        ("Anonymises, in any rule on one column.", keys_of::<AnonymiseParams>()),
    ]);
    // Dativa has another spelling of one of them.
    params["properties"]["fallback_mode"]["anyOf"] = json!([Fallback::json_schema(generator), {"type": "string"}]);
    let mut rule = keys_schema(&[("Described in `docs/scrub.md`.", keys_of::<Declaration>())]);
    rule["properties"]["rule_type"]["allOf"] = json!([RuleType::json_schema(generator)]);
    rule["properties"]["params"]["allOf"] = json!([params]);
    json_schema!({"items": rule})
}
