//! Makes the ICC profile of a colour space.

use std::ops::Range;

use moxcms::{ColorProfile, LocalizableString, ProfileText, ToneReprCurve, Xyzd};

use super::space::{ColourSpace, Curve, ICC_WHITE, Primaries, adaptation};

/// Where a profile's header holds the time of its making, as six big-endian numbers of 16 bits.
const CREATION_TIME: Range<usize> = 24..36;

/// moxcms writes the present time there. It is replaced by the start of 2026, so that the same
/// stack always gives the same file.
const FIXED_TIME: [u8; 12] = [0x07, 0xea, 0, 1, 0, 1, 0, 0, 0, 0, 0, 0];

/// ICC's white as a header must hold it, in units of 2^-16. libpng warns of any other numbers.
const HEADER_WHITE: Xyzd = Xyzd {
    x: 0xf6d6 as f64 / 65536.0,
    y: 1.0,
    z: 0xd32d as f64 / 65536.0,
};

/// The bytes of the profile for a picture in `space` that has 1 or 3 `colours`.
pub(crate) fn encode(space: ColourSpace, colours: usize) -> Option<Vec<u8>> {
    let profile = match colours {
        1 => grey_profile(space.curve),
        _ => rgb_profile(space),
    };
    let mut bytes = profile.encode().ok()?;
    bytes.get_mut(CREATION_TIME)?.copy_from_slice(&FIXED_TIME);
    Some(bytes)
}

pub(super) fn rgb_profile(space: ColourSpace) -> ColorProfile {
    let colorants = space.primaries.to_icc_xyz().transpose();
    let [red, green, blue] = colorants.v.map(|[x, y, z]| Xyzd { x, y, z });

    let mut profile = display_profile(&name(space));
    profile.red_colorant = red;
    profile.green_colorant = green;
    profile.blue_colorant = blue;
    profile.red_trc = Some(tone_curve(space.curve));
    profile.green_trc = profile.red_trc.clone();
    profile.blue_trc = profile.red_trc.clone();
    profile.chromatic_adaptation = Some(adaptation(space.primaries.white, ICC_WHITE));
    profile
}

fn grey_profile(curve: Curve) -> ColorProfile {
    let mut profile = display_profile(&format!("Grey, {}", curve_name(curve)));
    profile.color_space = moxcms::DataColorSpace::Gray;
    profile.gray_trc = Some(tone_curve(curve));
    profile
}

/// What all our profiles share. moxcms's own are not used, because version 4 of ICC asks a display
/// profile for ICC's white and for the matrix that adapts to it, and they have neither.
fn display_profile(name: &str) -> ColorProfile {
    let text = |words: &str| {
        // A letter takes two bytes, and moxcms does not pad a tag to the multiple of four that ICC
        // demands. libpng refuses such a profile.
        let width = words.len().next_multiple_of(2);
        let english = LocalizableString::new("en".into(), "US".into(), format!("{words:width$}"));
        Some(ProfileText::Localizable(vec![english]))
    };
    let mut profile = ColorProfile::default();
    profile.profile_class = moxcms::ProfileClass::DisplayDevice;
    profile.color_space = moxcms::DataColorSpace::Rgb;
    profile.pcs = moxcms::DataColorSpace::Xyz;
    profile.white_point = HEADER_WHITE;
    profile.media_white_point = Some(profile.white_point);
    profile.description = text(name);
    profile.copyright = text("No copyright");
    profile
}

fn tone_curve(curve: Curve) -> ToneReprCurve {
    // These are the g, a, b, c and d of ICC's (a x + b)^g, which gives way to c x below d.
    let parameters = match curve {
        Curve::Srgb => vec![2.4, 1.0 / 1.055, 0.055 / 1.055, 1.0 / 12.92, 0.04045],
        Curve::Gamma(gamma) => vec![gamma],
    };
    ToneReprCurve::Parametric(parameters)
}

/// The name under which an editor shows the profile.
fn name(space: ColourSpace) -> String {
    if space == ColourSpace::ADOBE_RGB {
        return "Compatible with Adobe RGB (1998)".into();
    }
    let known = [
        (Primaries::SRGB, "sRGB"),
        (Primaries::DISPLAY_P3, "Display P3"),
        (Primaries::ADOBE_RGB, "Adobe RGB primaries"),
        (Primaries::BT_2020, "BT.2020 primaries"),
    ];
    for (primaries, name) in known {
        if !primaries.are_near(&space.primaries) {
            continue;
        }
        // sRGB and Display P3 have sRGB's curve by definition.
        let curve_is_implied = primaries == Primaries::SRGB || primaries == Primaries::DISPLAY_P3;
        if curve_is_implied && space.curve == Curve::Srgb {
            return name.into();
        }
        return format!("{name}, {}", curve_name(space.curve));
    }
    format!("RGB, {}", curve_name(space.curve))
}

fn curve_name(curve: Curve) -> String {
    match curve {
        Curve::Srgb => "sRGB curve".into(),
        _ if curve == Curve::LINEAR => "linear".into(),
        Curve::Gamma(gamma) => format!("gamma {gamma:.2}"),
    }
}
