//! The Arrow type of each leaf column of a Parquet file, where the library's own choice would change its values.

use std::sync::Arc;

use arrow_schema::extension::EXTENSION_TYPE_NAME_KEY;
use arrow_schema::{DataType, Field, FieldRef, Schema, TimeUnit};
use base64::prelude::{BASE64_STANDARD, Engine};
use parquet::arrow::ARROW_SCHEMA_META_KEY;
use parquet::arrow::arrow_reader::{ArrowReaderMetadata, ArrowReaderOptions};
use parquet::basic::{ConvertedType, LogicalType, Type as PhysicalType};
use parquet::errors::Result;
use parquet::schema::types::{ColumnDescriptor, SchemaDescriptor, Type, TypePtr};

use super::from_arrow::{PARQUET_INTERVAL, UUID};
use super::variant;
use crate::format::SharedBlob;

const INTERVAL_BYTES: i32 = 12;

pub fn exact_metadata(file: &SharedBlob) -> Result<ArrowReaderMetadata> {
    let mut loaded = ArrowReaderMetadata::load(file, ArrowReaderOptions::new())?;
    let stored = loaded.metadata().file_metadata().schema_descr_ptr();
    if stored.columns().iter().any(|leaf| leaf.converted_type() == ConvertedType::INTERVAL) {
        let plain = SchemaDescriptor::new(without_intervals(&stored.root_schema_ptr())?);
        loaded = ArrowReaderMetadata::load(file, ArrowReaderOptions::new().with_parquet_schema(Arc::new(plain)))?;
    }
    let mut zones = written_zones(&loaded).filter(|zones| zones.len() == stored.num_columns()).into_iter().flatten();
    let mut leaves = stored.columns().iter();
    let mut exact = |field: &Field| match leaves.next() {
        Some(leaf) => exact_field(field, leaf, &stored, zones.next().flatten()),
        None => field.clone(),
    };
    let fields: Vec<FieldRef> = loaded.schema().fields().iter().map(|field| map_leaves(field, &mut exact)).collect();
    if fields[..] == loaded.schema().fields()[..] {
        return Ok(loaded);
    }
    let schema = Schema::new_with_metadata(fields, loaded.schema().metadata().clone());
    let options = ArrowReaderOptions::new().with_schema(Arc::new(schema));
    ArrowReaderMetadata::try_new(loaded.metadata().clone(), options)
}

fn exact_field(field: &Field, leaf: &ColumnDescriptor, stored: &SchemaDescriptor, zone: Option<Arc<str>>) -> Field {
    let named = |extension: &str| {
        let mut field = field.clone();
        field.metadata_mut().insert(EXTENSION_TYPE_NAME_KEY.to_owned(), extension.to_owned());
        field
    };
    match field.data_type() {
        // As nanoseconds, Spark's times would wrap around outside the years 1677 to 2262.
        _ if leaf.physical_type() == PhysicalType::INT96 => {
            field.clone().with_data_type(DataType::Timestamp(TimeUnit::Microsecond, zone))
        }
        DataType::Timestamp(unit, _) if zone.is_some() => {
            field.clone().with_data_type(DataType::Timestamp(*unit, zone))
        }
        _ if leaf.logical_type_ref() == Some(&LogicalType::Uuid) => named(UUID),
        _ if leaf.converted_type() == ConvertedType::INTERVAL => named(PARQUET_INTERVAL),
        _ if holds_variant_keys(leaf, stored) => named(variant::KEYS),
        _ => field.clone(),
    }
}

fn holds_variant_keys(leaf: &ColumnDescriptor, stored: &SchemaDescriptor) -> bool {
    let Some((_, groups)) = leaf.path().parts().split_last().filter(|(name, _)| *name == "metadata") else {
        return false;
    };
    let mut parent = Some(stored.root_schema());
    for name in groups {
        let children = parent.filter(|group| group.is_group()).map(Type::get_fields).unwrap_or_default();
        parent = children.iter().find(|child| child.name() == name).map(|child| &**child);
    }
    matches!(parent.and_then(|group| group.get_basic_info().logical_type_ref()), Some(LogicalType::Variant(_)))
}

/// The library would drop an interval's months, so it is asked for the bytes.
fn without_intervals(node: &TypePtr) -> Result<TypePtr> {
    let info = node.get_basic_info();
    let plain = match &**node {
        Type::GroupType { fields, .. } => {
            let fields = fields.iter().map(without_intervals).collect::<Result<_>>()?;
            Type::GroupType { basic_info: info.clone(), fields }
        }
        _ if info.converted_type() == ConvertedType::INTERVAL => {
            let bytes = Type::primitive_type_builder(info.name(), PhysicalType::FIXED_LEN_BYTE_ARRAY);
            bytes.with_length(INTERVAL_BYTES).with_repetition(info.repetition()).build()?
        }
        _ => return Ok(node.clone()),
    };
    Ok(Arc::new(plain))
}

/// The zone of each leaf in the writer's own Arrow schema. The library forgets it if the unit changed on writing.
fn written_zones(loaded: &ArrowReaderMetadata) -> Option<Vec<Option<Arc<str>>>> {
    let entries = loaded.metadata().file_metadata().key_value_metadata()?;
    let encoded = entries.iter().find(|entry| entry.key == ARROW_SCHEMA_META_KEY)?.value.as_ref()?;
    let written = arrow_ipc::convert::try_schema_from_ipc_buffer(&BASE64_STANDARD.decode(encoded).ok()?).ok()?;
    let mut zones = Vec::new();
    for field in written.fields() {
        map_leaves(field, &mut |leaf| {
            zones.push(if let DataType::Timestamp(_, zone) = leaf.data_type() { zone.clone() } else { None });
            leaf.clone()
        });
    }
    Some(zones)
}

/// Visits the leaves in the order in which Parquet stores them.
fn map_leaves(field: &Field, change: &mut dyn FnMut(&Field) -> Field) -> FieldRef {
    let nested = match field.data_type() {
        DataType::List(item) => DataType::List(map_leaves(item, change)),
        DataType::LargeList(item) => DataType::LargeList(map_leaves(item, change)),
        DataType::ListView(item) => DataType::ListView(map_leaves(item, change)),
        DataType::LargeListView(item) => DataType::LargeListView(map_leaves(item, change)),
        DataType::FixedSizeList(item, length) => DataType::FixedSizeList(map_leaves(item, change), *length),
        DataType::Map(entries, is_sorted) => DataType::Map(map_leaves(entries, change), *is_sorted),
        DataType::Struct(parts) => DataType::Struct(parts.iter().map(|part| map_leaves(part, change)).collect()),
        _ => return Arc::new(change(field)),
    };
    Arc::new(field.clone().with_data_type(nested))
}
