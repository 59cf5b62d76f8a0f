//! Lends our arrays to another library. Each struct owns what its pointers lead to, until it is released.

use std::ffi::{CString, c_char, c_int, c_void};
use std::ptr::{null, null_mut};

use arrow_array::{Array, RecordBatch, StructArray};
use arrow_buffer::{BooleanBufferBuilder, Buffer};
use arrow_data::{ArrayData, layout};
use arrow_schema::{DataType, Field};
use matchbook::error::Context;
use matchbook::{Error, Result};

use super::{abi, formats};

/// The `errno` for an invalid argument.
const EINVAL: c_int = 22;

/// Structs that stay where they are, so that a consumer can move one out and leave it released.
struct Pinned<T>(Vec<*mut T>);

impl<T> Pinned<T> {
    fn new(structs: impl IntoIterator<Item = T>) -> Pinned<T> {
        Pinned(structs.into_iter().map(|it| Box::into_raw(Box::new(it))).collect())
    }

    fn first(&self) -> *mut T {
        self.0.first().copied().unwrap_or(null_mut())
    }
}

impl<T> Drop for Pinned<T> {
    fn drop(&mut self) {
        // SAFETY: each comes from a box, which nothing else frees.
        self.0.iter().for_each(|&pointer| drop(unsafe { Box::from_raw(pointer) }));
    }
}

/// The callback that frees a struct's `private_data`, which is a box of that type.
macro_rules! release {
    ($abi:ty, $private:ty) => {{
        unsafe extern "C" fn release(released: *mut $abi) {
            // SAFETY: the interface calls this once, on the struct that was made with it.
            unsafe {
                drop(Box::from_raw((*released).private_data.cast::<$private>()));
                (*released).release = None;
            }
        }
        Some(release)
    }};
}

fn private<T>(data: T) -> *mut c_void {
    Box::into_raw(Box::new(data)).cast()
}

struct SchemaParts {
    format: CString,
    name: CString,
    metadata: Vec<u8>,
    children: Pinned<abi::Schema>,
    dictionary: Pinned<abi::Schema>,
}

pub fn schema(field: &Field) -> Result<abi::Schema> {
    let data_type = field.data_type();
    let format = formats::format(data_type).ok_or_else(|| Error::new(format!("{data_type} cannot be lent")))?;
    let children = formats::children(data_type).into_iter().map(|child| schema(child));
    let values = match data_type {
        DataType::Dictionary(_, values) => Some(schema(&Field::new("", DataType::clone(values), true))?),
        _ => None,
    };
    let mut parts = SchemaParts {
        format: CString::new(format).context("a column's type")?,
        name: CString::new(field.name().as_str()).context("a column's name")?,
        metadata: metadata(field),
        children: Pinned::new(children.collect::<Result<Vec<_>>>()?),
        dictionary: Pinned::new(values),
    };
    let flags = [
        (field.dict_is_ordered() == Some(true), abi::DICTIONARY_ORDERED),
        (field.is_nullable(), abi::NULLABLE),
        (matches!(data_type, DataType::Map(_, true)), abi::MAP_KEYS_SORTED),
    ];
    Ok(abi::Schema {
        format: parts.format.as_ptr(),
        name: parts.name.as_ptr(),
        metadata: if field.metadata().is_empty() { null() } else { parts.metadata.as_ptr() },
        flags: flags.into_iter().filter_map(|(is_set, flag)| is_set.then_some(flag)).sum(),
        n_children: parts.children.0.len() as i64,
        children: parts.children.0.as_mut_ptr(),
        dictionary: parts.dictionary.first(),
        release: release!(abi::Schema, SchemaParts),
        private_data: private(parts),
    })
}

fn metadata(field: &Field) -> Vec<u8> {
    let mut bytes = (field.metadata().len() as i32).to_ne_bytes().to_vec();
    for text in field.metadata().iter().flat_map(|(key, value)| [key, value]) {
        bytes.extend((text.len() as i32).to_ne_bytes());
        bytes.extend(text.as_bytes());
    }
    bytes
}

struct ArrayParts {
    _buffers: Vec<Option<Buffer>>,
    pointers: Vec<*const u8>,
    children: Pinned<abi::Array>,
    dictionary: Pinned<abi::Array>,
}

fn array(data: &ArrayData) -> abi::Array {
    let layout = layout(data.data_type());
    let mut buffers = Vec::from_iter(layout.can_contain_null_mask.then(|| validity(data)));
    buffers.extend(data.buffers().iter().cloned().map(Some));
    if layout.variadic {
        let lengths = data.buffers()[layout.buffers.len()..].iter().map(|buffer| buffer.len() as i64);
        buffers.push(Some(lengths.collect()));
    }
    let is_dictionary = matches!(data.data_type(), DataType::Dictionary(..));
    let nested = |wanted: bool| Pinned::new(data.child_data().iter().filter(|_| wanted).map(array));
    let mut parts = ArrayParts {
        pointers: buffers.iter().map(|buffer| buffer.as_ref().map_or(null(), Buffer::as_ptr)).collect(),
        _buffers: buffers,
        children: nested(!is_dictionary),
        dictionary: nested(is_dictionary),
    };
    abi::Array {
        length: data.len() as i64,
        null_count: if *data.data_type() == DataType::Null { data.len() } else { data.null_count() } as i64,
        offset: data.offset() as i64,
        n_buffers: parts.pointers.len() as i64,
        n_children: parts.children.0.len() as i64,
        buffers: parts.pointers.as_mut_ptr(),
        children: parts.children.0.as_mut_ptr(),
        dictionary: parts.dictionary.first(),
        release: release!(abi::Array, ArrayParts),
        private_data: private(parts),
    }
}

/// Our bitmap has an offset of its own, and the interface has one for the whole array.
fn validity(data: &ArrayData) -> Option<Buffer> {
    let nulls = data.nulls()?;
    let mut bits = BooleanBufferBuilder::new(data.offset() + data.len());
    bits.append_n(data.offset(), false);
    bits.append_buffer(nulls.inner());
    Some(bits.finish().into_inner())
}

struct StreamParts {
    table: Field,
    batches: std::vec::IntoIter<ArrayData>,
}

pub fn stream(table: Field, batches: Vec<RecordBatch>) -> Result<abi::Stream> {
    // Here, where the reason for a failure can be given.
    schema(&table)?;
    let batches: Vec<ArrayData> = batches.into_iter().map(|batch| StructArray::from(batch).into_data()).collect();
    Ok(abi::Stream {
        get_schema: Some(get_schema),
        get_next: Some(get_next),
        get_last_error: Some(get_last_error),
        release: release!(abi::Stream, StreamParts),
        private_data: private(StreamParts { table, batches: batches.into_iter() }),
    })
}

unsafe extern "C" fn get_schema(stream: *mut abi::Stream, out: *mut abi::Schema) -> c_int {
    // SAFETY: the stream is ours and not released, and `out` holds nothing to drop.
    unsafe {
        let parts = &*(*stream).private_data.cast::<StreamParts>();
        schema(&parts.table).map(|schema| out.write(schema)).map_or(EINVAL, |()| 0)
    }
}

unsafe extern "C" fn get_next(stream: *mut abi::Stream, out: *mut abi::Array) -> c_int {
    // SAFETY: as above. A released array marks the end.
    unsafe {
        let parts = &mut *(*stream).private_data.cast::<StreamParts>();
        out.write(parts.batches.next().map_or_else(abi::Array::released, |batch| array(&batch)));
    }
    0
}

unsafe extern "C" fn get_last_error(_: *mut abi::Stream) -> *const c_char {
    null()
}
