//! Keeping compiled kernels in a file from one run to the next.

use std::path::{Path, PathBuf};

use florastack_gpu::GpuOptions;

use crate::support::{CPU, edited};

fn cached_in(folder: &Path, options: GpuOptions) -> GpuOptions {
    GpuOptions {
        cache_folder: Some(folder.to_owned()),
        ..options
    }
}

fn files_in(folder: &Path) -> Vec<PathBuf> {
    let entries = std::fs::read_dir(folder).unwrap();
    entries.map(|entry| entry.unwrap().path()).collect()
}

#[test]
fn a_damaged_cache_is_replaced_and_one_that_fails_the_self_test_is_removed() {
    let scratch = tempfile::tempdir().unwrap();
    let folder = scratch.path();
    let gpu = gpu!(cached_in(folder, GpuOptions::any()));
    gpu.self_test(&CPU).unwrap();
    let files = files_in(folder);
    if gpu.adapter().backend != "Vulkan" {
        assert!(files.is_empty());
        return;
    }
    assert_eq!(files.len(), 1);

    let damage = b"not what a driver wrote";
    std::fs::write(&files[0], damage).unwrap();
    let gpu = gpu!(cached_in(folder, GpuOptions::any()));
    gpu.self_test(&CPU).unwrap();
    assert_ne!(std::fs::read(&files[0]).unwrap(), damage);

    let broken = edited("blur", "clamp(x - area.x0,", "clamp(x + 3 - area.x0,");
    let gpu = gpu!(cached_in(folder, broken));
    assert!(gpu.self_test(&CPU).is_err());
    assert!(files_in(folder).is_empty());
}
