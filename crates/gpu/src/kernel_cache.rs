//! Keeping a driver's compiled kernels in a file from one run to the next: a *pipeline cache*.
//!
//! Most drivers keep such a cache themselves, but it may be switched off, or filled by games. wgpu
//! offers ours on Vulkan only. It is no more than a saving of time, so whatever goes wrong with the
//! file is ignored, and the kernels are then compiled.
//!
//! The file holds a checksum, and then the driver's bytes. The checksum also covers the kernels'
//! source, so a file with another release's kernels is replaced, and not added to.

use std::io::Write;
use std::path::{Path, PathBuf};

use florastack_shaders::KERNELS;

/// A file's name ends in the version of its format.
const EXTENSION: &str = "v1";

/// The compiled kernels of one device, and the file that they are kept in.
pub(crate) struct KernelCache {
    pub pipelines: wgpu::PipelineCache,
    path: PathBuf,
    /// The driver's bytes that the file had. There are none if it was missing or damaged.
    loaded: Vec<u8>,
}

impl KernelCache {
    /// The cache in `folder`, which need not exist yet. There is none if the device has no use for
    /// one.
    #[expect(unsafe_code)]
    pub fn open(device: &wgpu::Device, folder: &Path) -> Option<Self> {
        if !device.features().contains(wgpu::Features::PIPELINE_CACHE) {
            return None;
        }
        let name = wgpu::util::pipeline_cache_key(&device.adapter_info())?;
        let path = folder.join(name).with_extension(EXTENSION);
        let file = std::fs::read(&path).unwrap_or_default();
        let data = sound_data(&file);
        let descriptor = wgpu::PipelineCacheDescriptor {
            label: None,
            data,
            // After an update of the driver, the cache starts empty.
            fallback: true,
        };
        // SAFETY: The data must be what `get_data` gave for an adapter with the same key. The key
        // is the file's name, and the checksum shows that the file is as `save` wrote it.
        let pipelines = unsafe { device.create_pipeline_cache(&descriptor) };
        Some(Self {
            pipelines,
            path,
            loaded: data.unwrap_or_default().to_vec(),
        })
    }

    /// Writes the file, unless it would not change.
    pub fn save(&self) {
        if let Some(data) = self.pipelines.get_data()
            && data != self.loaded
        {
            let _ = write_whole(&self.path, &data);
        }
    }

    /// Removes the file, so that the next run compiles the kernels afresh.
    pub fn discard(&self) {
        let _ = std::fs::remove_file(&self.path);
    }
}

fn checksum(data: &[u8]) -> [u8; 4] {
    let mut hasher = crc32fast::Hasher::new();
    for kernel in KERNELS {
        hasher.update(kernel.source().as_bytes());
    }
    hasher.update(data);
    hasher.finalize().to_le_bytes()
}

/// The driver's bytes in a file, if its checksum is right.
fn sound_data(file: &[u8]) -> Option<&[u8]> {
    let (stated, data) = file.split_first_chunk()?;
    (*stated == checksum(data)).then_some(data)
}

/// Replaces the file in one step, since another process may be reading it.
fn write_whole(path: &Path, data: &[u8]) -> std::io::Result<()> {
    let folder = path.parent().unwrap_or(path);
    std::fs::create_dir_all(folder)?;
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    file.write_all(&checksum(data))?;
    file.write_all(data)?;
    file.persist(path)?;
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_driver_is_given_only_what_was_saved() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("new").join("cache");
        let data = b"what a driver made of the kernels";
        write_whole(&path, data).unwrap();
        let file = std::fs::read(&path).unwrap();
        assert_eq!(sound_data(&file), Some(&data[..]));

        for place in 0..file.len() {
            assert_eq!(sound_data(&file[..place]), None);
            let mut damaged = file.clone();
            damaged[place] ^= 1;
            assert_eq!(sound_data(&damaged), None);
        }
    }
}
