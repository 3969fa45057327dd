//! What the alignment keeps of a frame.

use std::sync::Arc;

use florastack_core::simd::{chosen, greater, lesser, smoothstep};
use florastack_core::{Planes, Size, Survey, vectorised};

/// Levels go on until the long side is at most this.
const THUMBNAIL_SIDE: usize = 80;
/// The finest level is blurred by this, so that differences of neighbours are its slopes and resampling is exact.
const SMOOTHING: f32 = 1.0;
/// Working values between these are nearly, and then surely, clipped. A clipped highlight grows as it blurs.
const CLIPPED: [f32; 2] = [0.96, 0.99];

/// A survey at several scales, in linear light, where blur moves light about but keeps its amount.
#[derive(Debug)]
pub struct Pyramid {
    /// Brightness, and how far it can be trusted; finest first.
    pub(crate) levels: Vec<Arc<Planes>>,
    /// The colours and their trust at the coarsest level.
    pub(crate) colours: Planes,
    /// Frame pixels for each of the finest level's.
    pub(crate) factor: usize,
}

impl Pyramid {
    /// Prepares a survey for alignment.
    pub fn new(survey: &Survey) -> Self {
        let (view, count, width) = (survey.planes.view(), survey.colours(), survey.planes.size().width);
        let (mut colours, mut finest) = (Planes::new(view.rect, count + 1), Planes::new(view.rect, 2));
        let rows = colours
            .samples_mut()
            .chunks_exact_mut((count + 1) * width)
            .zip(finest.samples_mut().chunks_exact_mut(2 * width));
        let (transfer, clips) = (survey.transfer, f32::from(survey.clips));
        vectorised!(chosen().1, {
            for (y, (colours, finest)) in (0..).zip(rows) {
                let (brightness, trust) = finest.split_at_mut(width);
                for (c, light) in colours.chunks_exact_mut(width).enumerate().take(count) {
                    light
                        .iter_mut()
                        .zip(view.row(c, y))
                        .for_each(|(light, &v)| *light = transfer.light_from_working(v));
                    brightness.iter_mut().zip(&*light).for_each(|(sum, light)| *sum += light / count as f32);
                    trust.iter_mut().zip(view.row(c, y)).for_each(|(most, &v)| *most = greater(*most, v));
                }
                trust.iter_mut().for_each(|v| *v = 1.0 - clips * smoothstep(CLIPPED[0], CLIPPED[1], *v));
                if view.channels > count {
                    trust.iter_mut().zip(view.row(count, y)).for_each(|(trust, &alpha)| *trust = lesser(*trust, alpha));
                }
                colours[count * width..].copy_from_slice(trust);
            }
        });
        let mut levels = vec![Arc::new(finest.blurred(florastack_core::methods::tune("SMOOTH", SMOOTHING)))];
        while colours.size().long_side() > THUMBNAIL_SIDE {
            colours = colours.halved();
            levels.push(Arc::new(levels[levels.len() - 1].halved()));
        }
        Self { levels, colours, factor: survey.factor }
    }

    /// The size of the survey.
    pub fn size(&self) -> Size {
        self.levels[0].size()
    }

    /// The mean light, where white is 1.
    pub fn brightness(&self) -> f32 {
        self.thumbnail().pick(0..1).mean()
    }

    /// Only the coarsest level, which is all that [`likeness`](crate::likeness) needs.
    pub fn coarsest(mut self) -> Self {
        self.levels.drain(..self.levels.len() - 1);
        Self { colours: Planes::default(), ..self }
    }

    pub(crate) fn thumbnail(&self) -> &Planes {
        &self.levels[self.levels.len() - 1]
    }
}
