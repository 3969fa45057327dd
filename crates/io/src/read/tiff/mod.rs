//! Decodes TIFF and BigTIFF.
//!
//! This is written here because the `tiff` crate refuses packed 12-bit samples, and cannot go to a
//! page directly.
//!
//! `storage` reads from a page's directory how its pixels are stored. If they are already in the
//! form that a frame needs, they are read straight into it. Otherwise they pass through these
//! steps:
//!
//! 1. `chunks` goes through the strips or tiles, and `compression` expands each of them.
//! 2. `samples` unpacks each row into samples of a type that frames have.
//! 3. `colour` converts those to grey or RGB, with or without alpha.
//!
//! `pages`, `description`, `series` and `ome_set` work out which pages of a file make which stack.

mod chunks;
mod colour;
mod compression;
mod description;
mod lzw;
mod ome_set;
mod pages;
mod predictor;
mod samples;
pub(super) mod series;
mod storage;

use florastack_core::{Bytes, Frame, Layout, Pool, Transfer};
use storage::{SampleFormat, Storage};

use super::decoded::Decoded;
use super::entry::Page;
use super::options::Reading;
use crate::error::Cause;
use crate::ifd::container::Container;
use crate::ifd::directory::Directory;
use crate::ifd::tag::{self, photometric};
use crate::metadata::Metadata;
use crate::metadata::exif::Exif;
use crate::microscopy::acquisition::Scale;

/// Whether a file that starts like a TIFF is a DNG, and so is for the RAW decoder.
pub(super) fn is_dng(container: &Container) -> bool {
    container
        .directory(container.first_directory, |tag| tag == tag::DNG_VERSION)
        .is_ok_and(|directory| directory.contains(tag::DNG_VERSION))
}

/// Decodes `page` of a file, or its first picture of full size if no page is given.
pub(super) fn decode(
    container: &Container,
    page: Option<Page>,
    reading: &Reading,
) -> Result<Decoded, Cause> {
    let pool = &reading.pool;
    // The description grows with the number of pages, so it is not read again for each.
    let scale = match page {
        Some(page) => page.scale,
        None => description::read(container)?.and_then(|found| Some(found.acquisition?.scale)),
    };
    let page = page_or_first(container, page)?;
    // Editors keep layers and previews under private tags, and those can be far larger than the
    // picture. Every tag that is needed here, but for the profile, has a low number.
    let wanted = |tag| tag <= tag::XMP || tag == tag::ICC_PROFILE;
    let directory = container.directory(page.directory, wanted)?;

    let mut storage = Storage::read(&directory, page.pixel_shift)?;
    storage.holds_counts = scale.is_some();
    // In a microscope's file, a palette is only a way to show the measured values.
    if scale.is_some() && storage.photometric == photometric::PALETTE {
        storage.photometric = photometric::BLACK_IS_ZERO;
    }

    let frame = match storage.ready_made_pixels(container) {
        Some(offset) => read_ready_made(container, offset, &storage, pool)?,
        None => {
            let samples = chunks::assemble(&storage, &directory, container, reading)?;
            colour::to_frame(samples, &storage, &directory, pool)?
        }
    };
    let exif = Exif::read(container, page.directory);
    let metadata = page_metadata(&directory, &storage, exif, scale);
    Ok(Decoded { frame, metadata })
}

/// The bytes that [`decode`] needs beside the `frame_bytes` of the frame that it gives.
pub(super) fn decoding_bytes(
    container: &Container,
    page: Option<Page>,
    frame_bytes: usize,
) -> Result<usize, Cause> {
    let page = page_or_first(container, page)?;
    let directory = container.directory(page.directory, |tag| tag < tag::XMP)?;
    let storage = Storage::read(&directory, page.pixel_shift)?;
    if storage.ready_made_pixels(container).is_some() {
        return Ok(0);
    }
    // Each thread holds a chunk as it is stored and as it is expanded.
    let chunks_held = 2 * chunks::most_threads(&storage);
    let chunk_bytes = chunks_held * storage.chunk_row_bytes() * storage.chunk_size.height;
    let assembled_bytes = storage.picture_row_bytes() * storage.size.height;
    let becomes_the_frame = assembled_bytes == frame_bytes
        && matches!(
            storage.photometric,
            photometric::BLACK_IS_ZERO | photometric::RGB
        );
    if becomes_the_frame {
        return Ok(chunk_bytes);
    }
    Ok(chunk_bytes + assembled_bytes)
}

fn page_or_first(container: &Container, page: Option<Page>) -> Result<Page, Cause> {
    match page {
        Some(page) => Ok(page),
        None => Ok(pages::full_size_pages(container)?[0]),
    }
}

/// A frame whose pixels are the bytes at `offset` in the file, as they are.
fn read_ready_made(
    container: &Container,
    offset: u64,
    storage: &Storage,
    pool: &Pool,
) -> Result<Frame, Cause> {
    let mut pixels = pool.take(storage.chunk_row_bytes() * storage.size.height)?;
    container.read_into(offset, &mut pixels)?;
    Ok(Frame {
        size: storage.size,
        layout: Layout::Interleaved {
            channels: storage.samples_per_pixel,
            sample: storage.sample_type(),
        },
        transfer: Transfer::Display,
        bytes: Bytes::Pooled(pixels),
    })
}

fn page_metadata(
    directory: &Directory,
    storage: &Storage,
    exif: Result<Exif, Cause>,
    scale: Option<Scale>,
) -> Metadata {
    let mut metadata = Metadata {
        xmp: directory.bytes(tag::XMP).map(<[u8]>::to_vec),
        signed: storage.format == SampleFormat::Signed,
        ..Metadata::default()
    };
    // A profile for printing inks does not describe the RGB that they are converted to.
    if storage.photometric != photometric::CMYK {
        metadata.icc = directory.bytes(tag::ICC_PROFILE).map(<[u8]>::to_vec);
    }
    if let Some(scale) = scale {
        metadata.pixel_size = scale.pixel_size;
        metadata.step = scale.step;
    }
    metadata.set_exif(exif);

    // A description of the file's pages would be false of the result. Besides ImageJ's and OME's,
    // there are those in JSON, such as `tifffile` writes.
    let description = directory.text(tag::IMAGE_DESCRIPTION).unwrap_or_default();
    if scale.is_some() || description.starts_with('{') {
        metadata.exif.remove_description();
    }
    metadata
}
