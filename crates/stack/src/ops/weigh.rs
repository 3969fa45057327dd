use florastack_core::methods::Noise;
use florastack_core::op::Weigh;
use florastack_core::simd::{Work, greater, lesser};
use florastack_core::{View, ViewMut, vectorised};

use super::of_brightness;

/// See [`Weigh`].
pub(crate) fn weigh(work: &mut Work, op: Weigh, [energy, picture, covered]: [View; 3], out: &mut ViewMut) {
    let (rect, colours, [least, most]) = (out.rect(), op.colours as usize, Weigh::SPAN);
    vectorised!(work.level, {
        for y in rect.y0..rect.y1 {
            let [a, b, c, d] = work.rows(rect.width() + 2);
            let floor = of_brightness(picture, colours, op.coarser, rect, y, [a, b], |b| Noise::energy(op.noise, b));
            let scale = |b: f32| Weigh::SCALE / (1.0 + op.glare * greater(b, 0.0));
            let scale = of_brightness(picture, colours, op.coarser, rect, y, [c, d], scale);
            let row = out.row(0, y);
            for ((v, energy), (floor, scale)) in
                row.iter_mut().zip(energy.span(0, y, rect)).zip(floor.iter().zip(scale))
            {
                *v = lesser((energy + floor) * scale, most);
            }
            if covered.channels > 0 {
                row.iter_mut()
                    .zip(covered.span(covered.channels - 1, y, rect))
                    .for_each(|(v, share)| *v *= share * share);
            }
            for v in row {
                let x = greater(*v, least);
                let (x2, factor) = (x * x, |bit: u32, value: f32| if op.power & bit == 0 { 1.0 } else { value });
                *v = factor(1, x) * factor(2, x2) * factor(4, x2 * x2) * factor(8, (x2 * x2) * (x2 * x2));
            }
        }
    });
}
