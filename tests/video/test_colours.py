"""A red shirt is the same red however the file stores it."""

import av
import numpy as np
import pytest

from teamsheet.video import Encoder, Footage, to_picture

RED = np.array([200, 30, 40])
BT601, BT709, BT2020 = (0.299, 0.114), (0.2126, 0.0722), (0.2627, 0.0593)
TO_BT2020 = np.array([[0.6274, 0.3293, 0.0433], [0.0691, 0.9195, 0.0114], [0.0164, 0.0880, 0.8956]])
NITS = TO_BT2020 @ (203 * (RED / 255) ** 2.4)
"""With ordinary white at BT.2408's 203 nits."""


def pq(nits):
    light = (nits / 10_000) ** (2610 / 16384)
    return ((3424 / 4096 + 2413 / 128 * light) / (1 + 2392 / 128 * light)) ** (2523 / 32)


def hlg(nits):
    """For a display of 1,000 nits. All of this colour is on the curve's square-root part."""
    luminance = nits @ (BT2020[0], 1 - sum(BT2020), BT2020[1]) / 1000
    return np.sqrt(3 * nits / 1000 / luminance ** (0.2 / 1.2))


def write(path, signal, weights, size, bits, **tags):
    luma = signal @ (weights[0], 1 - sum(weights), weights[1])
    chroma = [(signal[at] - luma) / (2 - 2 * weight) for at, weight in ((2, weights[1]), (0, weights[0]))]
    values = np.array([16 + 219 * luma, *(128 + 224 * each for each in chroma)]) * 2 ** (bits - 8)
    frame = av.VideoFrame(*size, "yuv420p" if bits == 8 else "yuv420p10le")
    for plane, value in zip(frame.planes, values.round(), strict=True):
        np.frombuffer(plane, np.uint8 if bits == 8 else np.uint16)[:] = value
    with av.open(str(path), "w") as container:
        stream = container.add_stream("libx264", 25, tags, width=size[0], height=size[1], pix_fmt=frame.format.name)
        for frame.pts in range(3):
            container.mux(stream.encode(frame))
        container.mux(stream.encode(None))
    return path


HDR = {"weights": BT2020, "size": (320, 180), "bits": 10, "colorspace": "bt2020nc", "color_primaries": "bt2020"}
CASES = {
    "untagged HD": {"signal": RED / 255, "weights": BT709, "size": (1280, 720), "bits": 8},
    "untagged SD": {"signal": RED / 255, "weights": BT601, "size": (720, 576), "bits": 8},
    "BT.601 HD": {"signal": RED / 255, "weights": BT601, "size": (1280, 720), "bits": 8, "colorspace": "bt470bg"},
    "PQ": HDR | {"signal": pq(NITS), "color_trc": "smpte2084"},
    "HLG": HDR | {"signal": hlg(NITS), "color_trc": "arib-std-b67"},
}


@pytest.mark.parametrize("keeps_matrix", [False, True])
@pytest.mark.parametrize("case", CASES)
def test_pictures_and_written_videos_have_the_colour_that_a_player_shows(tmp_path, case, keeps_matrix):
    footage = Footage.open([write(tmp_path / "a.mp4", **CASES[case])])
    like = next(footage.frames(1, 1))[0] if keeps_matrix else None
    with Encoder(tmp_path / "copy.mp4", footage.size, 25, like) as copy:
        for index, (frame, _) in enumerate(footage.frames(1, 3)):
            copy.write(frame, index / 25)
    copied, _ = next(Footage.open([tmp_path / "copy.mp4"]).frames(1, 1))
    for each in (frame, copied):
        assert to_picture(each)[90, 160] == pytest.approx(RED, abs=20 if case == "HLG" else 5)
