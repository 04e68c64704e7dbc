//! Reading and writing picture files.

use std::io::{Cursor, Read};
use std::path::Path;

use image::codecs::png::{CompressionType, FilterType, PngDecoder, PngEncoder};
use image::{ColorType, DynamicImage, ImageDecoder, ImageEncoder, ImageFormat, Limits};
use uiproof_core::text::printable;
use uiproof_core::{Code, Error, Result};

use crate::raster::Raster;

const MAX_PIXELS: u64 = 128_000_000;
const MAX_SIDE: u64 = 100_000;
const MAX_BYTES: u64 = 256 << 20;

/// A path as a message shows it.
pub(crate) fn shown(path: &Path) -> String {
    printable(&path.to_string_lossy())
}

/// The error for a file whose content cannot be used.
pub(crate) fn unusable(what: &str, why: impl std::fmt::Display) -> Error {
    Error::new(Code::InvalidConfig, format!("{what} {}", printable(&why.to_string())))
}

/// A file's bytes, or `None` if there is no such file. What Git LFS leaves in place of a file is refused.
pub(crate) fn read_if_there(path: &Path) -> Result<Option<Vec<u8>>> {
    let what = shown(path);
    let unreadable = |cause| unusable(&what, format_args!("cannot be read: {cause}")).hint("check the path");
    let size = match std::fs::metadata(path) {
        Err(cause) if cause.kind() == std::io::ErrorKind::NotFound => return Ok(None),
        Ok(found) if !found.is_file() => return Err(unusable(&what, "is not a file").hint("check the path")),
        found => found.map_err(unreadable)?.len(),
    };
    if size > MAX_BYTES {
        let message = format!("{what} has {} MiB, and the limit is {} MiB", size.div_ceil(1 << 20), MAX_BYTES >> 20);
        return Err(Error::new(Code::LimitExceeded, message).hint("compare one screen or one element at a time"));
    }
    let mut bytes = Vec::with_capacity(size as usize);
    std::fs::File::open(path).and_then(|file| file.take(MAX_BYTES).read_to_end(&mut bytes)).map_err(unreadable)?;
    if without_bom(&bytes).starts_with(b"version https://git-lfs") {
        return Err(unusable(&what, "is a Git LFS pointer, not the file that it stands for").hint("run `git lfs pull`"));
    }
    Ok(Some(bytes))
}

/// A file's bytes.
pub(crate) fn read(path: &Path) -> Result<Vec<u8>> {
    read_if_there(path)?.ok_or_else(|| unusable(&shown(path), "does not exist").hint("check the path"))
}

fn without_bom(bytes: &[u8]) -> &[u8] {
    bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes)
}

/// Reads JSON in UTF-8, or in the UTF-16 that PowerShell writes.
pub(crate) fn parse_json<T: serde::de::DeserializeOwned>(bytes: &[u8]) -> serde_json::Result<T> {
    serde_json::from_str(&uiproof_core::text::decode(bytes))
}

/// Tells files apart (64-bit FNV-1a). It guards against mix-ups, not against forgery.
pub(crate) fn digest(bytes: &[u8]) -> String {
    let step = |hash: u64, byte: &u8| (hash ^ u64::from(*byte)).wrapping_mul(0x100_0000_01b3);
    format!("{:016x}", bytes.iter().fold(0xcbf2_9ce4_8422_2325, step))
}

pub(crate) fn is_jpeg(bytes: &[u8]) -> bool {
    matches!(image::guess_format(bytes), Ok(ImageFormat::Jpeg))
}

/// Decodes a PNG or JPEG file, whatever it is called. `what` names it in an error.
pub(crate) fn decode(bytes: &[u8], what: &str) -> Result<Raster> {
    match image::guess_format(bytes) {
        Ok(ImageFormat::Png) => return decode_png(bytes, what),
        Ok(ImageFormat::Jpeg) => return decode_jpeg(bytes, what),
        _ => {}
    }
    let why = match without_bom(bytes).trim_ascii_start() {
        [] => "is empty",
        [b'<', ..] => "holds SVG, XML or HTML, not a PNG or JPEG picture",
        [b'{', ..] => "holds JSON, not a PNG or JPEG picture",
        [b'%', b'P', b'D', b'F', ..] => "is a PDF file, not a PNG or JPEG picture",
        _ => "is not a PNG or JPEG picture",
    };
    Err(unusable(what, why).hint("export or save the picture as PNG"))
}

/// Decodes two files at once.
pub(crate) fn decode_both(first: (&[u8], &str), second: (&[u8], &str)) -> Result<(Raster, Raster)> {
    let (first, second) = crate::threads::both(|| decode(first.0, first.1), || decode(second.0, second.1));
    Ok((first?, second?))
}

fn corrupt(what: &str, kind: &str, cause: impl std::fmt::Display) -> Error {
    unusable(what, format_args!("is a corrupt or cut-off {kind} file: {}", cause.to_string().trim()))
        .hint("restore it or export it again; in .gitattributes, pictures must be `binary`")
}

fn check_size(width: u64, height: u64, what: &str) -> Result<()> {
    if width * height <= MAX_PIXELS && width.max(height) <= MAX_SIDE {
        return Ok(());
    }
    let limit = format!("{} megapixels and {MAX_SIDE} px a side", MAX_PIXELS / 1_000_000);
    Err(Error::new(Code::LimitExceeded, format!("{what} is {width}×{height} px, and the limit is {limit}"))
        .hint("compare one screen or one element at a time"))
}

/// Reads a PNG file's header, and refuses a picture that is too large.
fn open_png<'a>(bytes: &'a [u8], what: &str) -> Result<PngDecoder<Cursor<&'a [u8]>>> {
    let decoder =
        PngDecoder::with_limits(Cursor::new(bytes), Limits::default()).map_err(|cause| corrupt(what, "PNG", cause))?;
    let (width, height) = decoder.dimensions();
    check_size(width.into(), height.into(), what).map(|()| decoder)
}

/// A PNG file's width and height, without decoding it.
pub(crate) fn png_size(bytes: &[u8], what: &str) -> Result<(i32, i32)> {
    let (width, height) = open_png(bytes, what)?.dimensions();
    Ok((width as i32, height as i32))
}

fn decode_png(bytes: &[u8], what: &str) -> Result<Raster> {
    let image = DynamicImage::from_decoder(open_png(bytes, what)?).map_err(|cause| corrupt(what, "PNG", cause))?;
    let (width, height) = (image.width() as i32, image.height() as i32);
    Ok(match image.color().has_alpha() {
        true => Raster { width, height, channels: 4, data: image.into_rgba8().into_raw() },
        false => Raster { width, height, channels: 3, data: image.into_rgb8().into_raw() },
    })
}

fn decode_jpeg(bytes: &[u8], what: &str) -> Result<Raster> {
    use zune_jpeg::zune_core::{bytestream::ZCursor, colorspace::ColorSpace, options::DecoderOptions};
    let corrupt = |cause| corrupt(what, "JPEG", cause);
    // `image` has this decoder too, but never in strict mode, so it would fill the rest of a cut-off file with grey.
    let options = DecoderOptions::default().set_strict_mode(true).jpeg_set_out_colorspace(ColorSpace::RGB);
    let options = options.set_max_width(usize::MAX).set_max_height(usize::MAX);
    let mut decoder = zune_jpeg::JpegDecoder::new_with_options(ZCursor::new(bytes), options);
    decoder.decode_headers().map_err(corrupt)?;
    let (width, height) = decoder.dimensions().unwrap_or_default();
    check_size(width as u64, height as u64, what)?;
    match decoder.decode().map_err(corrupt)? {
        data if !data.is_empty() && data.len() == width * height * 3 => {
            Ok(Raster { width: width as i32, height: height as i32, channels: 3, data })
        }
        _ => Err(unusable(what, "is a kind of JPEG that cannot be read as RGB").hint("save it as PNG")),
    }
}

/// The picture as a PNG file.
pub(crate) fn encode(raster: &Raster) -> Result<Vec<u8>> {
    let mut file = Vec::new();
    let encoder = PngEncoder::new_with_quality(&mut file, CompressionType::Fast, FilterType::Up);
    let colour = if raster.channels == 4 { ColorType::Rgba8 } else { ColorType::Rgb8 };
    let written = encoder.write_image(&raster.data, raster.width as u32, raster.height as u32, colour.into());
    written.map_err(|cause| Error::new(Code::EvidenceNotWritten, format!("a picture cannot be encoded: {cause}")))?;
    Ok(file)
}
