use florastack_core::op::Range;
use florastack_core::simd::{Work, greater, lesser};
use florastack_core::{Shot, View, ViewMut, vectorised};

/// The least code above the greatest: no frame has been seen.
const EMPTY: f32 = (Range::CODES - 1.0) * Range::CODES;

/// The codes of the least and the greatest value.
#[inline(always)]
pub(super) fn unpack(packed: f32) -> (f32, f32) {
    let least = (packed * (1.0 / Range::CODES)).floor();
    (least, packed - least * Range::CODES)
}

/// See [`Range`].
pub(crate) fn range(work: &mut Work, op: Range, shot: &Shot, a: View, out: &mut ViewMut) {
    let (rect, colours) = (out.rect(), op.colours as usize);
    vectorised!(work.level, {
        let [whole] = work.rows(rect.width());
        whole.fill(1.0);
        for y in rect.y0..rect.y1 {
            if shot.first {
                (0..out.channels()).for_each(|c| out.row(c, y).fill(if c < colours { EMPTY } else { 0.0 }));
            }
            let coverage = if out.channels() > colours { a.span(colours, y, rect) } else { &*whole };
            for c in 0..colours {
                for (packed, (v, &covered)) in out.row(c, y).iter_mut().zip(a.span(c, y, rect).iter().zip(coverage)) {
                    let (least, most) = unpack(*packed);
                    let code = lesser(greater((v + 0.5) * Range::STEPS, 0.0), Range::CODES - 1.0);
                    let widened = lesser(least, code.floor()) * Range::CODES + greater(most, code.ceil());
                    *packed = if covered > 0.0 { widened } else { *packed };
                }
            }
            if out.channels() > colours {
                out.row(colours, y).iter_mut().zip(coverage).for_each(|(most, &v)| *most = greater(*most, v));
            }
        }
    });
}
