//! A frame's pyramid and its sharpness, added to a recipe level by level.

use super::{DEPTH_POWER, Settings, Subject};
use crate::op::{Blend, Weigh};
use crate::{Op, PlaneId, Recipe};

/// The sigma over which sharpness is judged at the detail level, in its pixels. Less follows thin hairs more closely
/// and mistakes more noise for detail.
const RADIUS: f32 = 1.8;

/// A plane of sharpness energy.
#[derive(Clone, Copy)]
pub(super) struct Energy {
    pub plane: PlaneId,
    /// How much of it is noise, as a share of the noise of level 0.
    pub noise: f32,
}

/// A recipe under construction, with the frame's pyramid as far as it has been asked for.
pub(super) struct Levels<'a> {
    pub recipe: Recipe,
    pub settings: &'a Settings,
    pub subject: &'a Subject,
    pictures: Vec<PlaneId>,
    details: Vec<Option<PlaneId>>,
}

impl<'a> Levels<'a> {
    pub fn new(settings: &'a Settings, subject: &'a Subject) -> Self {
        let mut recipe = Recipe::new(subject.canvas);
        let pictures = vec![recipe.frame(subject.channels())];
        Self { recipe, settings, subject, pictures, details: vec![None; usize::BITS as usize] }
    }

    /// The frame at a level.
    pub fn picture(&mut self, level: u32) -> PlaneId {
        while self.pictures.len() <= level as usize {
            self.pictures.push(self.recipe.down(self.pictures[self.pictures.len() - 1]));
        }
        self.pictures[level as usize]
    }

    /// What the frame has at a level and lacks at the next.
    pub fn detail(&mut self, level: u32) -> PlaneId {
        let (fine, coarse) = (self.picture(level), self.picture(level + 1));
        *self.details[level as usize].get_or_insert_with(|| self.recipe.up(fine, coarse, -1.0, self.subject.colours))
    }

    /// The sigma for the detail level, in its pixels, where the method would choose `times` the usual.
    pub fn radius(&self, times: f32) -> f32 {
        self.settings.radius.map_or(times * RADIUS, |pixels| pixels / (1 << self.subject.detail) as f32)
    }

    /// The energy of one level's detail.
    pub fn energy(&mut self, level: u32, sigma: f32) -> Energy {
        let detail = self.detail(level);
        Energy {
            plane: self.recipe.energy(detail, self.subject.colours, sigma),
            noise: self.subject.noise.level(level),
        }
    }

    /// An energy at the next level.
    pub fn coarser(&mut self, energy: Energy) -> Energy {
        Energy { plane: self.recipe.down(energy.plane), ..energy }
    }

    /// `a + scale * b`, where `b` may be one level coarser.
    pub fn sum(&mut self, a: Energy, b: Energy, scale: f32) -> Energy {
        let plane = if self.level(a) == self.level(b) {
            self.recipe.add(a.plane, b.plane, scale)
        } else {
            self.recipe.up(a.plane, b.plane, scale, 1)
        };
        Energy { plane, noise: a.noise + scale * b.noise }
    }

    /// The weight that an energy gives, with `floor` times its noise added. Brightness is taken `coarser` levels up.
    pub fn weight(&mut self, energy: Energy, floor: f32, glare: f32, power: u32, coarser: u32) -> PlaneId {
        let level = self.level(energy);
        let inputs = [energy.plane, self.picture(level + coarser), self.picture(level)];
        let noise = self.subject.noise.scaled(floor * self.settings.denoise * energy.noise);
        let op = Op::Weigh(Weigh { noise, glare, power, colours: self.subject.colours as u32, coarser });
        self.recipe.like(op, &inputs[..2 + usize::from(self.subject.coverage)])
    }

    /// An accumulator of the weighted mean of `inputs[0]`, with `extra` channels beyond the colours.
    pub fn blend(&mut self, blend: Blend, inputs: &[PlaneId], extra: usize) -> PlaneId {
        let (level, colours) = (self.recipe.planes[inputs[0]].level, self.subject.colours);
        self.recipe.step(Op::Blend(Blend { colours: colours as u32, ..blend }), inputs, level, colours + extra)
    }

    /// The depth accumulator, from the energy one level above the detail level.
    pub fn depth(&mut self, energy: Energy) -> PlaneId {
        let inputs = [self.picture(self.level(energy)), self.weight(energy, 0.0, 0.0, DEPTH_POWER, 0)];
        self.blend(Blend::default(), &inputs, 3)
    }

    fn level(&self, energy: Energy) -> u32 {
        self.recipe.planes[energy.plane].level
    }
}
