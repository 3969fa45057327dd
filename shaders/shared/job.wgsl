// What every dispatch is told, and the ledger in which it notes that it ran.

// The part of a plane that a buffer holds. Each row holds one channel after another.
struct Area {
    x0: i32,
    y0: i32,
    width: i32,
    height: i32,
    // 0 for an input that is switched off; a placeholder is then bound, which must not be read.
    channels: i32,
    // The index of the first sample.
    base: i32,
    spare: vec2<i32>,
}

struct Job {
    a: Area,
    b: Area,
    c: Area,
    d: Area,
    out: Area,
    // The pixels to compute: x0, y0, x1, y1.
    region: vec4<i32>,
    // The frame's position in focus order.
    index: f32,
    // If not 0, accumulators start with this frame.
    first: u32,
    // A factor on all the frame's weights.
    trust: f32,
    spare: u32,
}

@group(0) @binding(0) var<uniform> job: Job;
@group(0) @binding(7) var<storage, read_write> ledger: array<atomic<u32>>;

// The last workgroup signs, so a dispatch that was cut short shows too.
fn sign_ledger(group: vec3<u32>, groups: vec3<u32>, thread: u32) {
    if thread == 0u && all(group + 1u == groups) {
        atomicAdd(&ledger[0], 1u);
    }
}

// Where channel 0 of row y starts; beyond an edge, the edge's. Each further channel is `area.width` on.
fn row(area: Area, y: i32) -> i32 {
    return area.base + clamp(y - area.y0, 0, area.height - 1) * area.channels * area.width;
}

fn column(area: Area, x: i32) -> i32 {
    return clamp(x - area.x0, 0, area.width - 1);
}

fn place(area: Area, x: i32, y: i32) -> i32 {
    return row(area, y) + column(area, x);
}
