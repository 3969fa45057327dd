//! Making a picture smaller by a whole factor, with a box filter.
//!
//! [`Frame::reduced`] does the averaging, and it takes only even factors. So every factor here is
//! either even or 1, which leaves the picture as it is.

use std::borrow::Cow;
use std::sync::Arc;

use florastack_core::{Frame, Image, Size};

/// The least factor, 1 or even, that leaves no side of `size` longer than `max_side` pixels.
pub(crate) fn factor_to_fit(size: Size, max_side: usize) -> usize {
    let factor = size.long_side().div_ceil(max_side);
    if factor > 1 {
        factor.next_multiple_of(2)
    } else {
        1
    }
}

/// The picture with each square of `factor` pixels a side averaged into one pixel.
pub(crate) fn by_factor(image: &Image, factor: usize) -> Cow<'_, Image> {
    if factor == 1 {
        return Cow::Borrowed(image);
    }
    let frame = Arc::new(Frame::from(image.clone()));
    Cow::Owned(frame.to_reduced_image(factor))
}
