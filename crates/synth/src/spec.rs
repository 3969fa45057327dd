//! The description of a synthetic stack: what is photographed, and with what camera.

use florastack_core::Size;

/// What is photographed. Each scene poses a stacker a different problem.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scene {
    /// A textured plane that recedes from top to bottom, so that each frame is sharp in one band.
    Slope,
    /// Dull twigs in front of a contrasty backdrop, whose detail tends to show through them.
    Twigs,
    /// Three layers of twigs of different colours, which cross one another before that backdrop.
    Thicket,
    /// Bright, glinting burrs with crossing hairs on a plain dark backdrop, where halos show.
    Highlights,
    /// Flowers in a meadow, as the demo shows them.
    Flowers,
}

/// A scene and how it is shot. The focus moves from near to far.
#[derive(Clone, Copy, Debug)]
pub struct Spec {
    /// What is photographed.
    pub scene: Scene,
    /// The size of each frame, in pixels.
    pub size: Size,
    /// The number of frames.
    pub frames: usize,
    /// The seed of everything random, in the scene and in the camera.
    pub seed: u64,
    /// How much the sigma of the blur grows for each frame away from focus, in pixels.
    pub aperture: f32,
    /// Whether rays are traced through a round aperture, so that the lens sees round near things
    /// as a real one does. Otherwise each layer is simply blurred, which is far quicker.
    pub traces_rays: bool,
    /// The sigma of the blur that is left in perfect focus, in pixels.
    pub softness: f32,
    /// The standard deviation of the noise in the encoded samples, where white is 1.
    pub noise: f32,
    /// The change in magnification from the first frame to the last: 0.01 is 1%.
    pub breathing: f64,
    /// The standard deviation of each frame's shift, in pixels. Each frame also rotates, by an
    /// angle that moves its left and right edges a quarter as far.
    pub shake: f64,
    /// How far each layer in front of the backdrop swings to either side, in pixels. The truth has
    /// it where it is in the frame that shows it sharpest.
    pub sway: f32,
    /// The standard deviation of each frame's exposure: 0.01 is 1%.
    pub flicker: f32,
    /// The number of specks of dust on the sensor. It has as many hot pixels.
    pub dust: usize,
}

impl Spec {
    /// A stack from a good camera on a rail, with a clean sensor.
    pub fn new(scene: Scene, size: Size, frames: usize) -> Self {
        Self {
            scene,
            size,
            frames,
            seed: 1,
            aperture: 0.8,
            traces_rays: false,
            softness: 0.6,
            noise: 0.004,
            breathing: 0.015,
            shake: 1.0,
            sway: 0.0,
            flicker: 0.01,
            dust: 0,
        }
    }

    /// The same stack from a camera that neither moves, breathes nor flickers.
    pub fn steady(self) -> Self {
        Self {
            breathing: 0.0,
            shake: 0.0,
            flicker: 0.0,
            ..self
        }
    }

    /// The index of the frame that has the truth's geometry and exposure.
    pub(crate) fn middle_frame(&self) -> usize {
        self.frames / 2
    }
}
