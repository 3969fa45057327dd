// The bindings of a kernel whose inputs are planes.

@group(0) @binding(2) var<storage, read> a: array<f32>;
@group(0) @binding(3) var<storage, read> b: array<f32>;
@group(0) @binding(4) var<storage, read> c: array<f32>;
@group(0) @binding(5) var<storage, read> d: array<f32>;
@group(0) @binding(6) var<storage, read_write> out: array<f32>;

// Up to four channels of a pixel. Loading all before storing any lets the loads overlap.
fn pixel_a(at: i32, channels: i32) -> vec4<f32> {
    let offsets = at + min(vec4(0, 1, 2, 3), vec4(channels - 1)) * job.a.width;
    return vec4(a[offsets.x], a[offsets.y], a[offsets.z], a[offsets.w]);
}

fn pixel_out(at: i32, channels: i32) -> vec4<f32> {
    let offsets = at + min(vec4(0, 1, 2, 3), vec4(channels - 1)) * job.out.width;
    return vec4(out[offsets.x], out[offsets.y], out[offsets.z], out[offsets.w]);
}

fn store(at: i32, channels: i32, value: vec4<f32>) {
    out[at] = value.x;
    if channels > 1 {
        out[at + job.out.width] = value.y;
    }
    if channels > 2 {
        out[at + 2 * job.out.width] = value.z;
    }
    if channels > 3 {
        out[at + 3 * job.out.width] = value.w;
    }
}
