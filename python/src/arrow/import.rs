//! Reads another library's stream. Its buffers are borrowed until our arrays are dropped.
//!
//! The producer's pointers and lengths are trusted, as the interface requires. What they hold is checked.

use std::ffi::{CStr, c_char, c_int};
use std::ptr::NonNull;
use std::sync::Arc;

use arrow_array::{RecordBatch, RecordBatchOptions, make_array};
use arrow_buffer::Buffer;
use arrow_data::{ArrayData, BufferSpec, layout};
use arrow_schema::{DataType, Field, Metadata, Schema, SchemaRef};
use matchbook::error::Context;
use matchbook::{Error, Result};
use rayon::prelude::*;

use super::{abi, formats, malformed};

/// Lists of lists and the like may go this deep.
const MOST_DEPTH: usize = 64;

pub struct StreamReader {
    stream: abi::Stream,
    pub schema: SchemaRef,
}

impl StreamReader {
    pub fn new(mut stream: abi::Stream) -> Result<StreamReader> {
        let Some(get_schema) = stream.get_schema.filter(|_| stream.release.is_some()) else {
            return malformed("the stream has been read already");
        };
        let mut described = abi::Schema::released();
        // SAFETY: the stream is not released.
        let status = unsafe { get_schema(&mut stream, &mut described) };
        check(&mut stream, status)?;
        // SAFETY: the producer has filled it.
        let table = unsafe { field(&described, 0) }?;
        let DataType::Struct(fields) = table.data_type() else {
            return Err(Error::new("expected a table, not a single column"));
        };
        // A producer may mark a column as free of nulls when it has some.
        let fields: Vec<Field> = fields.iter().map(|field| Field::clone(field).with_nullable(true)).collect();
        Ok(StreamReader { stream, schema: Arc::new(Schema::new(fields).with_metadata(table.metadata().clone())) })
    }

    pub fn next_batch(&mut self) -> Result<Option<RecordBatch>> {
        let Some(get_next) = self.stream.get_next else { return malformed("the stream gives no rows") };
        let mut table = abi::Array::released();
        // SAFETY: the stream is not released.
        let status = unsafe { get_next(&mut self.stream, &mut table) };
        check(&mut self.stream, status)?;
        if table.release.is_none() {
            return Ok(None);
        }
        let owner = Arc::new(table);
        // SAFETY: the producer has filled it, with the type that it described.
        let table = unsafe { data(&owner, &DataType::Struct(self.schema.fields().clone()), &owner) }?;
        let columns = table.child_data().par_iter().zip(&**self.schema.fields()).map(|(column, field)| {
            column.validate_full().context(format_args!("column `{}`", field.name()))?;
            Ok(make_array(column.clone()).slice(table.offset(), table.len()))
        });
        let options = RecordBatchOptions::new().with_row_count(Some(table.len()));
        let batch = RecordBatch::try_new_with_options(self.schema.clone(), columns.collect::<Result<_>>()?, &options);
        batch.map(Some).context("the table")
    }
}

fn check(stream: &mut abi::Stream, status: c_int) -> Result<()> {
    if status == 0 {
        return Ok(());
    }
    // SAFETY: the last call failed, which is when a stream may be asked why.
    let why = stream.get_last_error.map(|get_last_error| unsafe { text(get_last_error(stream)) });
    Err(Error::new(format!("the table could not be read: {}", why.unwrap_or_default())))
}

/// # Safety
/// `pointer` is null, or a C string.
unsafe fn text(pointer: *const c_char) -> String {
    if pointer.is_null() { String::new() } else { unsafe { CStr::from_ptr(pointer) }.to_string_lossy().into_owned() }
}

/// # Safety
/// `pointer` leads to `count` items, if that is above zero.
unsafe fn items<'a, T>(pointer: *const T, count: i64) -> &'a [T] {
    if count <= 0 || pointer.is_null() { &[] } else { unsafe { std::slice::from_raw_parts(pointer, count as usize) } }
}

/// # Safety
/// `schema` is filled as the interface says.
unsafe fn field(schema: &abi::Schema, depth: usize) -> Result<Field> {
    let name = unsafe { text(schema.name) };
    if depth > MOST_DEPTH {
        return Err(Error::new(format!("a column is nested more than {MOST_DEPTH} deep")));
    }
    let children = unsafe { items(schema.children, schema.n_children) };
    let children = children.iter().map(|child| unsafe { field(&**child, depth + 1) }.map(Arc::new));
    let format = unsafe { text(schema.format) };
    let has = |flag: i64| schema.flags & flag != 0;
    let Some(mut data_type) = formats::parse(&format, children.collect::<Result<_>>()?, has(abi::MAP_KEYS_SORTED))
    else {
        let error = Error::new(format!("the column `{name}` has a type that Arrow does not define (`{format}`)"));
        return Err(error.hint("convert it to text, or leave it out"));
    };
    if let Some(values) = unsafe { schema.dictionary.as_ref() } {
        let values = unsafe { field(values, depth + 1) }?;
        data_type = DataType::Dictionary(data_type.into(), values.data_type().clone().into());
    }
    let field = Field::new(name, data_type, has(abi::NULLABLE)).with_dict_is_ordered(has(abi::DICTIONARY_ORDERED));
    Ok(field.with_metadata(unsafe { metadata(schema.metadata) }))
}

/// # Safety
/// `at` is null, or leads to a count of entries, and then each key and value after its length.
unsafe fn metadata(mut at: *const u8) -> Metadata {
    let number = |at: &mut *const u8| unsafe {
        let number = at.cast::<i32>().read_unaligned();
        *at = at.add(size_of::<i32>());
        number
    };
    let text = |at: &mut *const u8| unsafe {
        let length = number(at);
        let bytes = items(*at, length.into());
        *at = at.add(bytes.len());
        String::from_utf8_lossy(bytes).into_owned()
    };
    let entries = if at.is_null() { 0 } else { number(&mut at) };
    (0..entries).map(|_| (text(&mut at), text(&mut at))).collect()
}

/// The result is not validated yet.
///
/// # Safety
/// `array` has that type, is filled as the interface says, and lives as long as `owner`.
unsafe fn data(array: &abi::Array, data_type: &DataType, owner: &Arc<abi::Array>) -> Result<ArrayData> {
    // Producers differ on what the buffers of an empty array hold. A dictionary's values still matter.
    if array.length == 0 && !matches!(data_type, DataType::Dictionary(..)) {
        return Ok(ArrayData::new_empty(data_type));
    }
    let layout = layout(data_type);
    let pointers = unsafe { items(array.buffers, array.n_buffers) };
    let children = unsafe { items(array.children, array.n_children) };
    let fields = formats::children(data_type);
    let first = usize::from(layout.can_contain_null_mask);
    let needed = first + layout.buffers.len() + usize::from(layout.variadic);
    if pointers.len() < needed || children.len() != fields.len() || array.length.min(array.offset) < 0 {
        return malformed(format_args!("an array is not laid out as {data_type}"));
    }
    let slots = (array.offset + array.length) as usize;
    let borrow = |pointer: *const u8, bytes: usize| match NonNull::new(pointer.cast_mut()) {
        _ if bytes == 0 => Ok(Buffer::default()),
        Some(start) => Ok(unsafe { Buffer::from_custom_allocation(start, bytes, owner.clone()) }),
        None => malformed("a buffer is missing"),
    };

    let mut buffers: Vec<Buffer> = Vec::new();
    for (spec, &pointer) in layout.buffers.iter().zip(&pointers[first..]) {
        let bytes = match spec {
            BufferSpec::FixedWidth { byte_width, .. } => byte_width * (slots + usize::from(has_offsets(data_type))),
            BufferSpec::VariableWidth => last_offset(&buffers[0], slots),
            BufferSpec::BitMap => slots.div_ceil(8),
            BufferSpec::AlwaysNull => 0,
        };
        buffers.push(borrow(pointer, bytes)?);
    }
    if layout.variadic
        && let [variadic @ .., lengths] = &pointers[first + layout.buffers.len()..]
    {
        for (at, &pointer) in variadic.iter().enumerate() {
            let bytes = unsafe { lengths.cast::<i64>().add(at).read_unaligned() };
            buffers.push(borrow(pointer, bytes as usize)?);
        }
    }
    let has_nulls = layout.can_contain_null_mask && array.null_count != 0 && !pointers[0].is_null();
    let nulls = has_nulls.then(|| borrow(pointers[0], slots.div_ceil(8))).transpose()?;
    let children = match (data_type, unsafe { array.dictionary.as_ref() }) {
        (DataType::Dictionary(_, values), Some(dictionary)) => vec![unsafe { data(dictionary, values, owner) }?],
        (DataType::Dictionary(..), None) => return malformed("a dictionary is missing"),
        _ => {
            let pairs = children.iter().zip(fields);
            pairs.map(|(child, field)| unsafe { data(&**child, field.data_type(), owner) }).collect::<Result<_>>()?
        }
    };
    let builder = ArrayData::builder(data_type.clone()).len(array.length as usize).offset(array.offset as usize);
    let builder = builder.null_bit_buffer(nulls).buffers(buffers).child_data(children).align_buffers(true);
    unsafe { builder.skip_validation(true) }.build().context("the table")
}

/// Whether its first buffer has where each item starts, and then where the last one ends.
fn has_offsets(data_type: &DataType) -> bool {
    use DataType::{Binary, LargeBinary, LargeList, LargeUtf8, List, Map, Utf8};
    matches!(data_type, Utf8 | LargeUtf8 | Binary | LargeBinary | List(_) | LargeList(_) | Map(..))
}

fn last_offset(offsets: &[u8], slots: usize) -> usize {
    let width = offsets.len() / (slots + 1);
    let end = match width == size_of::<i64>() {
        true => offsets.last_chunk().copied().map_or(0, i64::from_ne_bytes),
        false => offsets.last_chunk().copied().map_or(0, i32::from_ne_bytes).into(),
    };
    end.try_into().unwrap_or(0)
}
