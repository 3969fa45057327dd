// The energy that a noise curve gives at a brightness.

fn noise_energy(curve: vec4<f32>, brightness: f32) -> f32 {
    let sigma = min(max(curve.x + brightness * curve.y, curve.z), curve.w);
    return sigma * sigma;
}
