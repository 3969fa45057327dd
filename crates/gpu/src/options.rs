//! The choices that are made when an adapter is opened.

use std::path::PathBuf;

/// Which adapters are taken, and how one is used.
#[derive(Clone, Debug, Default)]
pub struct GpuOptions {
    /// Whether adapters that only emulate a GPU count.
    pub software: bool,
    /// Whether to take the portable reduction even where the adapter has subgroups.
    pub no_subgroups: bool,
    /// Where kernels that have passed the self-test are kept for the next run, if anywhere.
    pub cache_folder: Option<PathBuf>,
    /// For tests: the value that is bound to inputs which are left out, in place of NaN.
    pub placeholder: Option<f32>,
    /// For tests: a change that breaks one kernel on purpose.
    pub edit: Option<SourceEdit>,
}

impl GpuOptions {
    /// Options under which any adapter will do.
    pub fn any() -> Self {
        Self {
            software: true,
            ..Self::default()
        }
    }
}

/// A change to the WGSL of one kernel.
#[derive(Clone, Debug)]
pub struct SourceEdit {
    /// The kernel's name.
    pub kernel: &'static str,
    /// The text to replace. Its last occurrence is taken, since the kernel's own file comes last.
    pub text: String,
    /// What is put in its place.
    pub replacement: String,
}

impl SourceEdit {
    /// Makes the change in the kernel's source.
    ///
    /// # Panics
    /// If the text is not there, so that a test cannot go on with a kernel that it did not break.
    pub(crate) fn apply(&self, source: &mut String) {
        let start = source.rfind(&self.text).expect("the text is in the kernel");
        source.replace_range(start..start + self.text.len(), &self.replacement);
    }
}
