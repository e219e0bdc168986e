"""Writing interlaced H.264 with each field in its own packet. Camcorders write this, but x264 cannot."""

from fractions import Fraction

import av
import numpy as np

from tests.support.numbered import draw

WIDTH, HEIGHT = 320, 192


def golomb(number):
    """The number's unsigned Exp-Golomb code, as a string of bits."""
    return f"{number + 1:b}".rjust(2 * (number + 1).bit_length() - 1, "0")


def aligned(bits):
    """A string of bits as bytes, padded with zeros."""
    return int(bits + "0" * (-len(bits) % 8), 2).to_bytes(-(-len(bits) // 8))


def unit(header, payload):
    """A NAL unit with its start code."""
    return bytes([0, 0, 0, 1, header]) + payload


def parameters():
    """The SPS and PPS: Main profile, 4 bits each for frame number and picture order, one reference frame, fields on."""
    size = golomb(WIDTH // 16 - 1) + golomb(HEIGHT // 32 - 1)
    sequence = bytes([77, 0x40, 30]) + aligned("1111" + golomb(1) + "0" + size + "00100" + "1")
    return unit(0x67, sequence) + unit(0x68, aligned("1100111000111000" + "1"))


def field(planes, index, bottom):
    """One field, made of uncompressed (I_PCM) macroblocks. The top field is an IDR picture."""
    order = "0001" + "0" if bottom else golomb(index % 2) + "0000" + "00"
    bits, payload = "1" + golomb(7) + "1" + "0000" + f"1{bottom:d}" + order + "1", b""
    for row, column in np.ndindex(HEIGHT // 32, WIDTH // 16):
        payload += aligned(bits + golomb(25))
        for plane, side in zip(planes, (16, 8, 8), strict=True):
            payload += plane[bottom::2][row * side :, column * side :][:side, :side].tobytes()
        bits = ""
    return (b"" if bottom else parameters()) + unit(0x61 if bottom else 0x65, payload + b"\x80")


def write_fields(path, frames):
    with av.open(str(path), "w") as container:
        stream = container.add_mux_stream("h264", 25, width=WIDTH, height=HEIGHT)
        for index in range(frames):
            picture = av.VideoFrame.from_ndarray(draw(index + 1, (WIDTH, HEIGHT)), "rgb24").to_ndarray(format="yuv420p")
            planes = [picture[:HEIGHT], *picture[HEIGHT:].reshape(2, HEIGHT // 2, WIDTH // 2)]
            for bottom in (0, 1):
                packet = av.Packet(field(planes, index, bottom))
                packet.stream, packet.time_base, packet.is_keyframe = stream, Fraction(1, 50), not bottom
                packet.pts = packet.dts = 2 * index + bottom
                container.mux(packet)
    return path
