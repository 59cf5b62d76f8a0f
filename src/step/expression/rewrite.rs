//! Steps that rewrite text, in lists and in the values of maps too.

use schemars::JsonSchema;
use serde::Deserialize;

use super::each_cell;
use crate::config::{Pairs, Spanned};
use crate::error::{Error, Result};
use crate::step::{Example, Planned, Planning, Selection, Step};
use crate::table::{Cell, Column, ColumnBuilder};
use crate::text::fold::Fold;
use crate::text::normalize::composed;
use crate::text::pattern::{Anchor, Pattern, Template};

/// Replaces every match of each pattern, in order, in text and in the texts of lists and maps.
#[derive(Deserialize, JsonSchema)]
pub struct Replace {
    /// The columns: a list of names, or a regular expression. All, by default.
    #[serde(default)]
    select: Selection,
    /// `pattern: replacement`, in Python's syntax. `\1` and `\g<name>` stand for groups.
    regex: Pairs<Spanned<String>>,
}

impl Step for Replace {
    const NAME: &'static str = "replace";
    const EXAMPLES: &'static [Example] = &[Example {
        input: "street\n12 av. Foch\n",
        steps: "- replace:\n    select: [street]\n    regex:\n      - '\\bav\\.': avenue\n      - '^(\\d+) (.*)': '\\2 (\\1)'",
        output: "street\navenue Foch (12)\n",
        datasets: &[],
    }];

    fn plan(self, planning: &mut Planning) -> Result<Planned> {
        let rules = Error::all(self.regex.0.iter().map(|(pattern, template)| {
            let pattern = pattern.check(|source| Pattern::new(&composed(source)))?;
            Ok((template.check(|source| Template::new(&composed(source), &pattern))?, pattern))
        }))?;
        let names = self.select.resolve(planning.schema, &mut planning.warnings)?;
        Ok(Planned::row_wise(planning.schema.clone(), move |mut batch, context| {
            for name in &names {
                let column = replaced(batch.column(name)?, &rules);
                let placed =
                    |(row, error): (_, Error)| error.context(format_args!("{}: column `{name}`", batch.place(row)));
                batch.set(name.clone(), column.map_err(placed).map_err(|error| error.at(&context.span))?);
            }
            Ok(batch)
        }))
    }
}

/// It fails only past a limit, and then at once: the next rows could take as long.
fn replaced(column: &Column, rules: &[(Template, Pattern)]) -> Result<Column, (usize, Error)> {
    let mut matchers: Vec<_> = rules.iter().map(|(template, it)| (template, it.matcher(Anchor::Anywhere))).collect();
    let (mut cells, mut current, mut next) = (ColumnBuilder::with_capacity(column.len()), String::new(), String::new());
    // Whether any rule has matched, and so whether the result is in `current`.
    let mut apply = |text: &str, current: &mut String| -> Result<bool> {
        let mut changed = false;
        for (template, matcher) in &mut matchers {
            next.clear();
            if matcher.replace(if changed { current } else { text }, template, usize::MAX, &mut next)? > 0 {
                std::mem::swap(current, &mut next);
                changed = true;
            }
        }
        Ok(changed)
    };
    for (row, cell) in column.cells().enumerate() {
        let done = match cell {
            Cell::Text(text) => apply(text, &mut current).map(|it| cells.push_str(if it { &current } else { text })),
            other => {
                let mut rewrite = |text: &str| Ok(if apply(text, &mut current)? { &current } else { text }.into());
                other.to_value().rewrite_text(&mut rewrite).map(|value| cells.push(value))
            }
        };
        done.map_err(|error| (row, error))?;
    }
    Ok(cells.finish())
}

/// Removes accents, and any other character that is not ASCII. Unlike the function of the same name, it keeps
/// case and punctuation.
#[derive(Deserialize, JsonSchema)]
pub struct Normalize {
    /// The columns: a list of names, or a regular expression. All, by default.
    #[serde(default)]
    select: Selection,
}

impl Step for Normalize {
    const NAME: &'static str = "normalize";
    const EXAMPLES: &'static [Example] = &[Example {
        input: "name\nÉloïse D'ARÇON\n",
        steps: "- normalize: {select: [name]}",
        output: "name\nEloise D'ARCON\n",
        datasets: &[],
    }];

    fn plan(self, planning: &mut Planning) -> Result<Planned> {
        each_cell(&self.select, planning, |cell, cells| {
            match cell {
                Cell::Text(text) => cells.push_with(|out| Fold::ACCENTS.write(text, out)),
                other => cells.push(other.to_value().rewrite_text(&mut |text| {
                    let mut folded = String::new();
                    Fold::ACCENTS.write(text, &mut folded);
                    Ok(folded.into())
                })?),
            }
            Ok(())
        })
    }
}
