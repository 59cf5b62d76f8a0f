//! Lets several readers each hold a position in one file.

use std::io::{self, Read, Seek, SeekFrom};
use std::sync::{Arc, Mutex};

use super::Blob;
use crate::journal::lock;

#[derive(Clone)]
pub struct SharedBlob {
    blob: Arc<Mutex<Box<dyn Blob>>>,
    size: u64,
    position: u64,
}

impl SharedBlob {
    pub fn new(mut blob: Box<dyn Blob>) -> io::Result<SharedBlob> {
        let size = blob.seek(SeekFrom::End(0))?;
        Ok(SharedBlob { blob: Arc::new(Mutex::new(blob)), size, position: 0 })
    }

    pub fn size(&self) -> u64 {
        self.size
    }

    /// Another reader, at that position.
    pub fn at(&self, position: u64) -> SharedBlob {
        SharedBlob { position, ..self.clone() }
    }
}

impl Read for SharedBlob {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let mut blob = lock(&self.blob);
        blob.seek(SeekFrom::Start(self.position))?;
        blob.read(buffer).inspect(|count| self.position += *count as u64)
    }
}

impl Seek for SharedBlob {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let position = match to {
            SeekFrom::Start(position) => Some(position),
            SeekFrom::End(offset) => self.size.checked_add_signed(offset),
            SeekFrom::Current(offset) => self.position.checked_add_signed(offset),
        };
        self.position = position.ok_or_else(|| io::Error::new(io::ErrorKind::InvalidInput, "the file is cut short"))?;
        Ok(self.position)
    }
}
