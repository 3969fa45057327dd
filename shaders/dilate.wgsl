// The greatest value within a square round each pixel.
//
//     out(x, y) = max image(x + i, y + j)     i, j = -radius to radius

struct Params {
    radius: i32,
}

@group(0) @binding(1) var<uniform> params: Params;

fn run(x: i32, y: i32) {
    for (var channel = 0; channel < job.out.channels; channel++) {
        var greatest = image_at(channel, x, y);
        for (var j = -params.radius; j <= params.radius; j++) {
            for (var i = -params.radius; i <= params.radius; i++) {
                greatest = max(greatest, image_at(channel, x + i, y + j));
            }
        }
        store(channel, x, y, greatest);
    }
}
