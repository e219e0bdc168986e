"""Test videos in which each frame shows its own number, and a box whose position depends on that number."""

from fractions import Fraction

import av
import cv2
import numpy as np

BITS = 10


def true_box(number, size):
    return np.array([0.1 + 0.5 * abs(number % 200 - 100) / 100, 0.35, 0.15, 0.5]) * np.tile(size, 2)


def draw(number, size):
    width, height = size
    texture = np.random.default_rng(0).integers(60, 120, (9, 16, 3), np.uint8)
    picture = cv2.resize(texture, size, interpolation=cv2.INTER_CUBIC)
    bits = (number >> np.arange(BITS) & 1) * 255
    picture[: height // 5] = bits[np.arange(width) * BITS // width, None]
    left, top, box_width, box_height = true_box(number, size).round().astype(int)
    picture[top : top + box_height, left : left + box_width] = (230, 20, 20)
    return picture


def read_number(picture):
    height, width = picture.shape[:2]
    cells = picture[height // 10, ((np.arange(BITS) + 0.5) * width / BITS).astype(int), 1]
    return int((cells > 128) @ (1 << np.arange(BITS)))


def find_box(picture):
    red = (picture[..., 0] > 170) & (picture[..., 1] < 80)
    return np.array(cv2.boundingRect(red.astype(np.uint8)), float)


def write(
    path,
    codec="libx264",
    frames=60,
    fps=25,
    size=(320, 192),
    pixels="yuv420p",
    options=None,
    rotation=0,
    aspect=1,
    times=None,
    first=1,
    interlaced=False,
    mirrored=False,
):
    """Write a numbered video. `size` is the size as displayed, and `times` replaces the evenly spaced frame times."""
    fps = Fraction(fps).limit_denominator(1001)
    with av.open(str(path), "w") as container:
        stream = container.add_stream(codec, fps, {"g": "12"} | (options or {}))
        stored = size[::-1] if rotation % 180 else size
        stream.cctx.width, stream.cctx.height, stream.cctx.pix_fmt = round(stored[0] / aspect), stored[1], pixels
        stream.codec_context.sample_aspect_ratio = Fraction(aspect)
        stream.codec_context.time_base = clock = 1 / fps if times is None else Fraction(1, 1000)
        if rotation or mirrored:
            stream.set_display_rotation(rotation, hflip=mirrored)
        if interlaced:
            stream.codec_context.flags |= av.codec.context.Flags.interlaced_dct
        for index in range(frames):
            picture = np.ascontiguousarray(
                np.rot90(draw(first + index, size)[:, :: -1 if mirrored else 1], -rotation // 90)
            )
            frame = av.VideoFrame.from_ndarray(picture, "rgb24").reformat(stream.cctx.width, stream.cctx.height, pixels)
            frame.pts, frame.time_base = index if times is None else round(times[index] * 1000), clock
            container.mux(stream.encode(frame))
        container.mux(stream.encode(None))
    return path


def write_boxes(path, frames, size=(320, 192)):
    np.savetxt(path, [[frame, -1, *true_box(frame, size)] for frame in range(1, frames + 1)], "%g", ",")
    return path


def copy(source, path, earlier=0, **options):
    """Copy the video's packets to a new file, with their timestamps moved back by `earlier` seconds."""
    with av.open(str(source)) as old, av.open(str(path), "w", options=options) as new:
        stream = new.add_stream_from_template(old.streams.video[0])
        for packet in (packet for packet in old.demux() if packet.size):
            shift = round(earlier / packet.time_base)
            packet.stream, packet.pts, packet.dts = stream, packet.pts - shift, packet.dts - shift
            new.mux(packet)
