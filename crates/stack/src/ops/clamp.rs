use florastack_core::op::Range;
use florastack_core::simd::{Work, greater, lesser};
use florastack_core::{View, ViewMut, vectorised};

use super::range::unpack;

/// Holds `a` to the range `b`, and passes on its coverage. A pixel that no frame covered is 0.
pub(crate) fn clamp(work: &mut Work, op: Range, a: View, b: View, out: &mut ViewMut) {
    let (rect, colours) = (out.rect(), op.colours as usize);
    let value = |code: f32| code * (1.0 / Range::STEPS) - 0.5;
    vectorised!(work.level, {
        for y in rect.y0..rect.y1 {
            for c in 0..colours {
                for (held, (&v, &packed)) in
                    out.row(c, y).iter_mut().zip(a.span(c, y, rect).iter().zip(b.span(c, y, rect)))
                {
                    let (least, most) = unpack(packed);
                    let v = if least > 0.0 { greater(v, value(least)) } else { v };
                    let v = if most < Range::CODES - 1.0 { lesser(v, value(most)) } else { v };
                    *held = if least > most { 0.0 } else { v };
                }
            }
            if out.channels() > colours {
                out.row(colours, y).copy_from_slice(b.span(colours, y, rect));
            }
        }
    });
}
