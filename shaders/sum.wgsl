// The sum of an image over the frames.
//
//     out += image

fn run(x: i32, y: i32) {
    for (var channel = 0; channel < job.out.channels; channel++) {
        let at = place(job.out, x, y) + channel * job.out.width;
        out[at] = select(out[at], 0.0, job.is_first != 0u) + image_at(channel, x, y);
    }
}
