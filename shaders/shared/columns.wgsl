// A thread that works on four rows at once, one in each lane of a `vec4`, shares the rows of its filters among them
// and has more loads under way.

const FOUR = vec4(0, 1, 2, 3);

// As `row`, for each lane.
fn rows(area: Area, y: vec4<i32>) -> vec4<i32> {
    return area.base + clamp(y - area.y0, vec4(0), vec4(area.height - 1)) * (area.channels * area.width);
}

// Channel 0 of (x, y) and of the three pixels below it.
fn places(area: Area, x: i32, y: i32) -> vec4<i32> {
    return rows(area, y + FOUR) + column(area, x);
}

fn four_a(at: vec4<i32>) -> vec4<f32> {
    return vec4(a[at.x], a[at.y], a[at.z], a[at.w]);
}

fn four_b(at: vec4<i32>) -> vec4<f32> {
    return vec4(b[at.x], b[at.y], b[at.z], b[at.w]);
}

// Writes those of the rows from y down that are in the region.
fn store_four(at: vec4<i32>, y: i32, value: vec4<f32>) {
    out[at.x] = value.x;
    if y + 1 < job.region.w {
        out[at.y] = value.y;
    }
    if y + 2 < job.region.w {
        out[at.z] = value.z;
    }
    if y + 3 < job.region.w {
        out[at.w] = value.w;
    }
}
