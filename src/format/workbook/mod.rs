//! Workbooks. Cells are read as text, and remember what they were so that they can be written back as that.

mod cell;
mod number_format;
mod ods;
mod read;
mod write;
mod xls;
mod xlsx;

use std::io::{Read, Seek};

use calamine::{Data, Dimensions, Range, Sheet};

use self::cell::{Calendar, SheetCell};
use self::number_format::CellFormat;
pub use self::read::read;
pub use self::write::write;
use crate::error::Result;

const WORKBOOK: &str = "cannot read the workbook";
/// The entry that tells an OpenDocument file from an Office one.
const OPEN_DOCUMENT_ENTRY: &str = "mimetype";

/// A row and a column, from 0.
type Position = (u32, u32);

/// Takes a cell, and says whether it wants more.
type Visit<'a> = &'a mut dyn FnMut(Position, SheetCell) -> Result<bool>;

/// An open workbook, of any format.
trait Book: Send {
    fn sheets(&self) -> &[Sheet];

    /// Row by row, and each from left to right.
    fn cells(&mut self, sheet: &str, visit: Visit) -> Result<()>;

    /// It may take a pass over the sheet, so it is asked for only when rows are.
    fn structure(&mut self, sheet: &str) -> Result<Structure>;
}

/// What a sheet's values do not tell.
#[derive(Clone, Default)]
struct Structure {
    merges: Vec<Dimensions>,
    /// Formulas with no stored value.
    uncomputed: Vec<Position>,
}

pub fn is_zipped_workbook(file: impl Read + Seek) -> bool {
    let has = |archive: &zip::ZipArchive<_>, name| archive.index_for_name(name).is_some();
    zip::ZipArchive::new(file)
        .is_ok_and(|archive| has(&archive, "[Content_Types].xml") || has(&archive, OPEN_DOCUMENT_ENTRY))
}

/// For the formats whose sheets the library holds whole.
fn visit_range(range: &Range<Data>, cell: impl Fn(Position, &Data) -> SheetCell, visit: Visit) -> Result<()> {
    let (top, left) = range.start().unwrap_or_default();
    for (row, column, value) in range.used_cells() {
        let position = (top + row as u32, left + column as u32);
        if !visit(position, cell(position, value))? {
            break;
        }
    }
    Ok(())
}
