// Keeps the least and greatest value of each colour of `a`, and its greatest coverage.

fn run(x: i32, y: i32) {
    let colours = i32(params.colours);
    let at = place(job.out, x, y);
    let first = job.first != 0u;
    let value = pixel_a(place(job.a, x, y), job.out.channels);
    let is_colour = vec4(0, 1, 2, 3) < vec4(colours);
    let before = select(pixel_out(at, job.out.channels), select(vec4(0.0), vec4((CODES - 1.0) * CODES), is_colour), first);
    let least = floor(before * (1.0 / CODES));
    let code = clamp((value + 0.5) * STEPS, vec4(0.0), vec4(CODES - 1.0));
    let widened = min(least, floor(code)) * CODES + max(before - least * CODES, ceil(code));
    // The last lane repeats the last channel, which is the coverage if there is any.
    let covered = job.out.channels == colours || value.w > 0.0;
    let others = select(before, max(before, value), job.out.channels > colours);
    let after = select(others, select(before, widened, covered), is_colour);
    // Most frames widen nothing.
    if first || any(after != before) {
        store(at, job.out.channels, after);
    }
}
