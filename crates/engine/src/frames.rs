//! Where frames come from.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use florastack_core::{Bytes, Frame, Image, Layout, SampleType};
use florastack_io::{Decoded, Entry, Format, Metadata, Reading, find, limits, video};
use tempfile::TempDir;

use crate::{Error, ErrorKind, Monitor, Options, Prefer};

/// Frames that are fetched when they are needed, so that they need not all be in memory.
pub trait FrameSource: Send + Sync {
    /// How many there are.
    fn count(&self) -> usize;

    /// The frame at `index`, from 0. Frames are asked for in any order, from several threads, and some more than once.
    fn frame(&self, index: usize) -> Result<Image, Box<dyn std::error::Error + Send + Sync>>;
}

/// The frames of one stack, in focus order.
#[derive(Clone)]
pub struct Frames(Given);

#[derive(Clone)]
enum Given {
    Paths { paths: Vec<PathBuf>, keep_order: bool },
    Items(Vec<Item>),
}

impl Frames {
    /// A folder, a pattern such as `shots/*.jpg`, a TIFF of several pages, a video, or one picture.
    pub fn from_path(path: impl Into<PathBuf>) -> Self {
        Self::from_paths([path])
    }

    /// Files, folders or patterns, as a shell gives them: they are put in natural order, `f2` before `f10`.
    pub fn from_paths(paths: impl IntoIterator<Item = impl Into<PathBuf>>) -> Self {
        Self(Given::Paths { paths: paths.into_iter().map(Into::into).collect(), keep_order: false })
    }

    /// Files in exactly this order.
    pub fn from_list(paths: impl IntoIterator<Item = impl Into<PathBuf>>) -> Self {
        Self(Given::Paths { paths: paths.into_iter().map(Into::into).collect(), keep_order: true })
    }

    /// Pictures in memory, which are not copied. Pass `Arc<Image>` to keep using them.
    pub fn from_images(images: impl IntoIterator<Item = impl Into<Arc<Image>>>) -> Self {
        Self(Given::Items(images.into_iter().map(|image| Item::Memory(image.into())).collect()))
    }

    /// Pictures that can be had only once. They are kept in a temporary folder, not in memory.
    pub fn spooled(images: impl IntoIterator<Item = Image>) -> Result<Self, Error> {
        let mut spool = Spool::default();
        images
            .into_iter()
            .map(|image| spool.keep(&image))
            .collect::<Result<_, _>>()
            .map(|items| Self(Given::Items(items)))
    }

    /// Pictures from your own source.
    pub fn from_source(source: impl FrameSource + 'static) -> Self {
        let source: Arc<dyn FrameSource> = Arc::new(source);
        Self(Given::Items(
            (0..source.count().min(100 * limits::FRAMES))
                .map(|index| Item::Fetched(Arc::clone(&source), index))
                .collect(),
        ))
    }

    /// Finds the frames, and takes those that `options` select.
    pub(crate) fn resolve(self, options: &Options, monitor: &Monitor) -> Result<Resolved, Error> {
        options.check()?;
        let (mut resolved, named) = match self.0 {
            Given::Items(items) => (Resolved::one(items), None),
            Given::Paths { paths, keep_order } => {
                (from_files(&paths, keep_order, options, monitor)?, paths.into_iter().next())
            }
        };
        let blame = |error: Error| named.iter().fold(error, |error, path| error.at(path));
        for items in &mut resolved.stacks {
            let (count, last) = (items.len(), options.last.unwrap_or(usize::MAX));
            *items = items.drain(..).take(last).skip(options.first - 1).step_by(options.stride).collect();
            if options.reverse {
                items.reverse();
            }
            if items.is_empty() {
                let why = if count == 0 {
                    "there are no frames".into()
                } else {
                    format!("the range takes none of the {count} frames")
                };
                return Err(blame(Error::new(ErrorKind::NoFrames, why)));
            }
            if items.len() > limits::FRAMES {
                let why = format!(
                    "there are {} frames or more, and the limit is {}; use --range or --stride",
                    items.len(),
                    limits::FRAMES
                );
                return Err(blame(Error::new(ErrorKind::Unsupported, why)));
            }
        }
        Ok(resolved)
    }
}

impl From<Vec<Image>> for Frames {
    fn from(images: Vec<Image>) -> Self {
        Self::from_images(images)
    }
}

impl From<&Path> for Frames {
    fn from(path: &Path) -> Self {
        Self::from_path(path)
    }
}

impl std::fmt::Debug for Frames {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        match &self.0 {
            Given::Paths { paths, .. } => write!(f, "Frames({paths:?})"),
            Given::Items(items) => write!(f, "Frames({} pictures)", items.len()),
        }
    }
}

/// Frames that have been found.
#[derive(Clone)]
pub(crate) struct Resolved {
    /// One, unless a file has several channels or time points.
    pub stacks: Vec<Vec<Item>>,
    pub channels: usize,
    pub notes: Vec<String>,
    /// All files that were found, selected or not.
    pub inputs: Vec<PathBuf>,
}

impl Resolved {
    pub fn one(items: Vec<Item>) -> Self {
        let inputs =
            items.iter().filter_map(|item| if let Item::File(entry) = item { Some(entry.path.clone()) } else { None });
        Self { inputs: inputs.collect(), stacks: vec![items], channels: 1, notes: Vec::new() }
    }
}

fn from_files(paths: &[PathBuf], keep_order: bool, options: &Options, monitor: &Monitor) -> Result<Resolved, Error> {
    if let [path] = paths
        && video::is_video(path)
        && !path.is_dir()
    {
        let extracted =
            video::extract(path, &|| monitor.is_cancelled()).map_err(Error::reading)?.ok_or_else(Error::cancelled)?;
        let (shared, count) =
            (Arc::new((path.clone(), extracted)), |shared: &Arc<(_, video::Extracted)>| shared.1.frames.len());
        let items = (0..count(&shared)).map(|index| Item::Video(Arc::clone(&shared), index)).collect();
        return Ok(Resolved { inputs: paths.to_vec(), ..Resolved::one(items) });
    }
    let listing = find::frames(paths, options.prefer == Prefer::Raw, keep_order).map_err(Error::reading)?;
    let (mut items, inputs) = (Vec::new(), Vec::from_iter(listing.files.into_iter().map(|file| file.path)));
    for path in &inputs {
        let is_tiff = Format::of(path).is_ok_and(|format| format == Format::Tiff);
        let series = match (is_tiff || inputs.len() == 1).then(|| florastack_io::series(path)) {
            Some(Err(error)) if inputs.len() == 1 => return Err(Error::reading(error)),
            // Among others, a bad file is dealt with when its turn comes.
            other => other.and_then(Result::ok).flatten(),
        };
        match series {
            None => items.push(Item::File(path.clone().into())),
            Some(series) if inputs.len() == 1 => {
                let stacks =
                    series.stacks.into_iter().map(|stack| stack.into_iter().map(Item::File).collect()).collect();
                return Ok(Resolved { stacks, channels: series.channels, notes: listing.notes, inputs });
            }
            Some(_) => {
                let why = "it holds a stack of its own; stack it alone, or the whole folder with `batch`";
                return Err(Error::new(ErrorKind::Mismatch, why).at(path));
            }
        }
    }
    Ok(Resolved { stacks: vec![items], channels: 1, notes: listing.notes, inputs })
}

/// One frame that can be read again and again.
#[derive(Clone)]
pub(crate) enum Item {
    File(Entry),
    Video(Arc<(PathBuf, video::Extracted)>, usize),
    Memory(Arc<Image>),
    Fetched(Arc<dyn FrameSource>, usize),
    Spooled(Arc<TempDir>, PathBuf, florastack_core::Transfer),
}

impl Item {
    /// The file that the user knows it by, and its place there from 0 if there are several.
    pub fn origin(&self) -> Option<(&Path, Option<usize>)> {
        match self {
            Self::File(entry) => Some((&entry.path, entry.page())),
            Self::Video(video, index) => Some((&video.0, Some(*index))),
            _ => None,
        }
    }

    /// For messages; it is at `index` in its stack.
    pub fn name(&self, index: usize) -> String {
        match self.origin() {
            Some((path, None)) => path.display().to_string(),
            Some((path, Some(page))) => format!("{} (picture {})", path.display(), page + 1),
            None => format!("frame {}", index + 1),
        }
    }

    /// An error that names it.
    pub fn error(&self, index: usize, kind: ErrorKind, cause: impl std::fmt::Display) -> Error {
        match self.origin() {
            Some((path, None)) => Error::new(kind, cause.to_string()).at(path),
            Some((path, Some(page))) => Error::new(kind, format!("picture {}: {cause}", page + 1)).at(path),
            None => Error::new(kind, format!("frame {}: {cause}", index + 1)),
        }
    }

    pub fn read(&self, index: usize, reading: &Reading) -> Result<Decoded, Error> {
        let file = |entry: &Entry| {
            florastack_io::read(entry, reading)
                .map_err(Error::reading)
                .map_err(|error| self.error(index, error.kind(), error.cause()))
        };
        let mut frame = match self {
            Self::File(entry) => return file(entry),
            Self::Video(video, frame) => return file(&video.1.frames[*frame].clone().into()),
            Self::Spooled(_folder, path, transfer) => {
                Frame { transfer: *transfer, ..file(&path.clone().into())?.frame }
            }
            Self::Memory(image) => Arc::clone(image).into(),
            Self::Fetched(source, frame) => {
                source.frame(*frame).map_err(|cause| self.error(index, ErrorKind::Unreadable, cause))?.into()
            }
        };
        limits::frame_size(frame.size.width as u64, frame.size.height as u64)
            .map_err(|cause| self.error(index, ErrorKind::Unsupported, cause))?;
        if let (Layout::Interleaved { channels, sample: SampleType::F32 }, Bytes::Shared(_)) =
            (frame.layout, &frame.bytes)
            && !florastack_core::colour::all_finite(bytemuck::cast_slice(&frame.bytes))
        {
            let bytes =
                frame.bytes.make_mut(&reading.pool).map_err(|cause| self.error(index, ErrorKind::Memory, cause))?;
            florastack_core::colour::make_finite(bytemuck::cast_slice_mut(bytes), channels);
        }
        Ok(Decoded { frame, metadata: Metadata::default() })
    }
}

/// A temporary folder of frames, made when the first one comes.
#[derive(Default)]
pub(crate) struct Spool(Option<Arc<TempDir>>, usize);

impl Spool {
    pub fn keep(&mut self, image: &Image) -> Result<Item, Error> {
        let fresh = || tempfile::Builder::new().prefix("florastack-").tempdir().map(Arc::new);
        let folder =
            self.0.clone().map_or_else(fresh, Ok).map_err(|error| Error::unwritable(&std::env::temp_dir(), error))?;
        let path = folder.path().join(format!("{}.tif", self.1));
        crate::write_image(&path, image, &Options::default())?;
        (self.0, self.1) = (Some(Arc::clone(&folder)), self.1 + 1);
        Ok(Item::Spooled(folder, path, image.transfer()))
    }
}
