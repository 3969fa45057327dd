//! What the fuzz targets share.

use std::path::PathBuf;

/// Writes a file into this process's own temporary folder, and returns its path.
pub fn scratch_file(name: &str, bytes: &[u8]) -> PathBuf {
    let folder = std::env::temp_dir().join(format!("florastack-fuzz-{}", std::process::id()));
    let path = folder.join(name);
    std::fs::create_dir_all(path.with_file_name("")).unwrap();
    std::fs::write(&path, bytes).unwrap();
    path
}
