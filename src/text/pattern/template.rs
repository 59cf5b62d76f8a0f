use compact_str::CompactString;
use smallvec::SmallVec;

use super::translate::{control_character, octal};
use super::{Groups, Pattern};
use crate::error::{Error, Result};

/// What a match is replaced by: text with `\1`, `\g<1>` and `\g<name>`.
#[derive(Clone, Debug)]
pub struct Template {
    /// Each group, after the text that precedes it.
    parts: SmallVec<[(CompactString, usize); 4]>,
    tail: CompactString,
}

impl Template {
    pub fn new(source: &str, pattern: &Pattern) -> Result<Template> {
        let invalid = |reason: String| Error::new(format!("invalid replacement: {reason}"));
        let (mut parts, mut tail, mut rest) = (SmallVec::new(), CompactString::default(), source);
        while let Some((before, escape)) = rest.split_once('\\') {
            tail.push_str(before);
            let letter = escape.chars().next().ok_or_else(|| invalid("it ends with a backslash".into()))?;
            rest = &escape[letter.len_utf8()..];
            let name = if let Some((code, length)) = octal(escape, false) {
                tail.push(code);
                rest = &escape[length..];
                continue;
            } else if letter.is_ascii_digit() {
                let length = escape.bytes().take(2).take_while(u8::is_ascii_digit).count();
                rest = &escape[length..];
                &escape[..length]
            } else if let Some((name, after)) = escape.strip_prefix("g<").and_then(|name| name.split_once('>')) {
                rest = after;
                name
            } else {
                match control_character(letter) {
                    Some(control) => tail.push(control),
                    None if letter == '\\' => tail.push('\\'),
                    None if letter.is_ascii_alphabetic() => {
                        return Err(invalid(format!("unknown escape `\\{letter}`")));
                    }
                    None => tail.extend(['\\', letter]),
                }
                continue;
            };
            let numbered = name.parse().ok().filter(|group| *group < pattern.group_names().len());
            let group = numbered.or_else(|| pattern.group_named(name));
            let group = group.ok_or_else(|| invalid(format!("the pattern has no group {name}")))?;
            parts.push((std::mem::take(&mut tail), group));
        }
        Ok(Template { parts, tail: tail + rest })
    }

    pub(super) fn uses_groups(&self) -> bool {
        self.parts.iter().any(|(_, group)| *group > 0)
    }

    /// A group that took no part in the match gives nothing.
    pub fn expand(&self, text: &str, groups: &Groups, out: &mut String) {
        for (before, group) in &self.parts {
            out.push_str(before);
            out.push_str(groups.get(*group).cloned().flatten().and_then(|range| text.get(range)).unwrap_or_default());
        }
        out.push_str(&self.tail);
    }
}
