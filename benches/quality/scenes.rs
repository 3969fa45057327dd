//! The scenes that stackers are judged on. Each is traced through a round aperture, and shot with a
//! camera that breathes, shakes, flickers and adds noise.

use florastack_synth::{Scene, Size, Spec};

const SIZE: Size = Size::new(960, 640);
const FRAMES: usize = 14;

/// A scene, and the part of it that the sheet of crops shows.
pub struct Subject {
    pub name: &'static str,
    pub spec: Spec,
    /// The top left corner of its crop.
    pub crop_corner: [i32; 2],
}

/// The still scenes, then the layered ones, and then one that moves.
pub fn all() -> Vec<Subject> {
    let shot = |scene| Spec {
        traces_rays: true,
        ..Spec::new(scene, SIZE, FRAMES)
    };
    let noisy = Spec {
        noise: 0.025,
        ..shot(Scene::Flowers)
    };
    let hand_held = Spec {
        shake: 6.0,
        breathing: 0.04,
        flicker: 0.04,
        ..shot(Scene::Slope)
    };
    let swaying = Spec {
        sway: 4.0,
        ..shot(Scene::Flowers)
    };
    let subject = |name, spec, crop_corner| Subject {
        name,
        spec,
        crop_corner,
    };
    vec![
        subject("slope", shot(Scene::Slope), [400, 100]),
        subject("hand-held", hand_held, [400, 400]),
        subject("noisy", noisy, [350, 190]),
        subject("hairs", shot(Scene::Highlights), [310, 150]),
        subject("twigs", shot(Scene::Twigs), [400, 200]),
        subject("thicket", shot(Scene::Thicket), [400, 200]),
        subject("breeze", swaying, [350, 190]),
    ]
}
