use matchbook::comparator::{Comparator, Item, Level, Outcome, Role};
use matchbook::table::{Batch, Schema};

/// Serial numbers that one office writes backwards.
struct Mirrored;

impl Comparator for Mirrored {
    fn name(&self) -> &'static str {
        "mirrored"
    }

    /// A fifth of the matches are believed to reach the level, and strangers as often as they are equal.
    fn beliefs(&self) -> &'static str {
        "level,role,m,u,u_times,scale\nreordered,,0.2,0,1,fixed\n"
    }

    fn compare(&self, a: Item, b: Item, _: Role) -> Outcome {
        let is_mirrored = a.text().chars().eq(b.text().chars().rev());
        Outcome { level: if is_mirrored { Level::Reordered } else { Level::Different }, detail: a.chance_with(b) }
    }
}

/// Registers a comparator. In matchbook's own source, that is a line in `link::compare::BUILT_IN`.
fn main() -> matchbook::Result<()> {
    matchbook::comparator::register(&Mirrored);

    let table = |serials: [&str; 2]| Batch::from_rows(&Schema::new(["serial"]), &serials.map(|it| vec![it.into()]));
    let steps = "- link: {dataset: stock, on: {left: serial, role: identifier, compare: mirrored}}";
    let result = matchbook::transform(steps, &table(["a1234", "b5678"]), &[("stock", &table(["c9012", "4321a"]))])?;
    assert_eq!(result.rows.column("hit_serial")?.text(0), "4321a");
    assert_eq!(result.rows.column("hit_serial")?.text(1), "");
    Ok(())
}
