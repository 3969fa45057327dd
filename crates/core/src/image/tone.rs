//! Matching one frame's exposure and white balance to the reference frame's.
//!
//! A gain is a factor on light. On linear samples it is a plain product. On samples that are
//! encoded with sRGB's curve it is a product below the curve's knee, and a straight line above it:
//!
//! ```text
//! ((v' + offset) / (1 + offset))^power = gain ((v + offset) / (1 + offset))^power
//!                                   v' = slope v + offset (slope - 1),  slope = gain^(1 / power)
//! ```
//!
//! So no power has to be taken for any sample.

use super::colour::{BRIGHTEST, TOE, Transfer};
use crate::inlined;
use crate::simd::{Floats, Level, Simd, SimdBase, SimdFloat, dispatch, update};

/// A clipped highlight must stay white when its frame is darkened. Over this share of the range
/// below white, the curve therefore climbs back to white: steeply, but with no step.
const SHOULDER: f32 = 1.0 / 16.0;

/// What turns one frame's samples into working values that match the reference frame's.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Tone {
    /// The factor on the light of red, green and blue.
    pub gain: [f32; 3],
    /// The sample value that counts as white, as a share of the type's largest. It is 1/16 for 12
    /// bits that are held in 16.
    pub white: f32,
    /// Whether samples at `white` are clipped highlights, which must stay white under any gain.
    pub clips: bool,
}

impl Default for Tone {
    fn default() -> Self {
        Self {
            gain: [1.0; 3],
            white: 1.0,
            clips: true,
        }
    }
}

/// A [`Tone`] for one colour, in the form that is applied to each sample.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Curve {
    /// The factor that takes the frame's white to 1.
    pub scale: f32,
    /// The factor on light, and so on samples below the knee of the display curve.
    pub gain: f32,
    /// The slope of the line that the gain is above the knee.
    pub slope: f32,
    /// That line's value at 0.
    pub lift: f32,
    /// The slope at which a darkened frame climbs back to white, or 0 if it does not.
    pub shoulder: f32,
    /// The greatest value that a matched sample may have.
    pub ceiling: f32,
    /// How the samples relate to light.
    pub transfer: Transfer,
}

impl Tone {
    /// The curve for one colour: 0 for red or grey, 1 for green, and 2 for blue.
    pub fn curve(&self, colour: usize, transfer: Transfer) -> Curve {
        let gain = self.gain[colour];
        let mut curve = Curve {
            scale: 1.0 / self.white,
            gain,
            slope: gain,
            lift: 0.0,
            shoulder: 0.0,
            ceiling: BRIGHTEST,
            transfer,
        };
        if transfer == Transfer::Display {
            let law = transfer.power_law();
            curve.slope = gain.powf(1.0 / law.power);
            curve.lift = law.offset * (curve.slope - 1.0);
        }
        if self.clips && gain < 1.0 {
            let foot_of_shoulder = curve.slope * (1.0 - SHOULDER) + curve.lift;
            curve.shoulder = (1.0 - foot_of_shoulder) / SHOULDER;
        }
        if self.clips && gain > 1.0 {
            curve.ceiling = 1.0;
        }
        curve
    }
}

impl Curve {
    /// The working value of one sample. This defines what [`Curve::apply`] and the kernels give.
    pub fn define(&self, sample: f64) -> f64 {
        let value = sample * f64::from(self.scale);
        let below_knee = value * f64::from(self.gain);
        let above_knee = value * f64::from(self.slope) + f64::from(self.lift);
        // The two lines cross near the knee, so the lower or the higher one is the right one.
        let mut matched = if self.gain > 1.0 {
            below_knee.min(above_knee)
        } else {
            below_knee.max(above_knee)
        };
        if self.shoulder > 0.0 {
            matched = matched.max(1.0 - (1.0 - value.min(1.0)) * f64::from(self.shoulder));
        }
        let matched = matched.clamp(f64::from(-BRIGHTEST), self.ceiling.into());
        match self.transfer {
            Transfer::Display => matched,
            Transfer::Linear => {
                let toe = f64::from(TOE);
                matched.signum() * ((matched.abs() + toe * toe).sqrt() - toe)
            }
        }
    }

    /// Turns a row of samples into working values.
    pub fn apply(self, level: Level, row: &mut [f32]) {
        dispatch!(level, simd => {
            inlined!(update(simd, [], row, |samples, []| self.working(simd, samples)))
        });
    }

    /// The working values of a vector of samples.
    #[inline(always)]
    pub(crate) fn working<S: Simd>(self, _: S, samples: Floats<S>) -> Floats<S> {
        let value = samples * self.scale;
        let below_knee = value * self.gain;
        let above_knee = value.mul_add(self.slope, self.lift);
        let mut matched = if self.gain > 1.0 {
            above_knee.min(below_knee)
        } else {
            above_knee.max(below_knee)
        };
        if self.shoulder > 0.0 {
            matched = matched.max((value.min(1.0) - 1.0).mul_add(self.shoulder, 1.0));
        }
        let matched = matched.max(-BRIGHTEST).min(self.ceiling);
        match self.transfer {
            Transfer::Display => matched,
            // This form of the root subtracts nothing, so it loses no digits near 0.
            Transfer::Linear => matched / ((matched.abs() + TOE * TOE).sqrt() + TOE),
        }
    }
}
