//! Between NumPy's arrays and pictures.

use std::sync::{Arc, Mutex, PoisonError};

use florastack::{FrameSource, Image, Samples};
use numpy::{Element, PyArray1, PyArrayMethods, PyReadonlyArray3, PyUntypedArrayMethods};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

/// A Python sequence of C-ordered `(y, x, c)` arrays of `uint8`, `uint16` or `float32`. Each is copied when its turn
/// comes and dropped after it, so there is never a second copy of the stack.
pub struct Source {
    frames: Py<PyAny>,
    count: usize,
    /// The exception that a frame raised, to be raised again as it is.
    failure: Arc<Mutex<Option<PyErr>>>,
}

impl Source {
    pub fn new(frames: Bound<PyAny>, failure: Arc<Mutex<Option<PyErr>>>) -> PyResult<Self> {
        Ok(Self { count: frames.len()?, frames: frames.unbind(), failure })
    }
}

impl FrameSource for Source {
    fn count(&self) -> usize {
        self.count
    }

    fn frame(&self, index: usize) -> Result<Image, Box<dyn std::error::Error + Send + Sync>> {
        Python::attach(|py| {
            let fetched = self.frames.bind(py).get_item(index);
            let image = fetched
                .and_then(|array| copy::<u8>(&array).or_else(|_| copy::<u16>(&array)).or_else(|_| copy::<f32>(&array)));
            image.map_err(|error| {
                let text = error.to_string();
                *self.failure.lock().unwrap_or_else(PoisonError::into_inner) = Some(error);
                text.into()
            })
        })
    }
}

fn copy<T: Element + Copy + Sync>(array: &Bound<PyAny>) -> PyResult<Image>
where
    Samples: From<Vec<T>>,
{
    let held: PyReadonlyArray3<T> = array.extract()?;
    let (samples, shape) = (held.as_slice()?, held.shape());
    // Other threads fetch their frames meanwhile.
    let samples = array.py().detach(|| samples.to_vec());
    Image::new(shape[1], shape[0], samples).map_err(|error| PyValueError::new_err(error.to_string()))
}

/// A copy of the picture, shaped `(y, x, c)`.
pub fn from_image<'py>(py: Python<'py>, image: &Image) -> PyResult<Bound<'py, PyAny>> {
    let shape = [image.height(), image.width(), image.channels()];
    Ok(match image.samples() {
        Samples::U8(samples) => PyArray1::from_slice(py, samples).reshape(shape)?.into_any(),
        Samples::U16(samples) => PyArray1::from_slice(py, samples).reshape(shape)?.into_any(),
        Samples::F32(samples) => PyArray1::from_slice(py, samples).reshape(shape)?.into_any(),
        _ => return Err(PyValueError::new_err("this kind of sample has no dtype")),
    })
}
