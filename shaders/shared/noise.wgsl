// The energy that a noise curve gives at each brightness.

fn noise_energy(curve: vec4<f32>, brightness: vec4<f32>) -> vec4<f32> {
    let sigma = min(max(curve.x + brightness * curve.y, curve.zzzz), curve.wwww);
    return sigma * sigma;
}
