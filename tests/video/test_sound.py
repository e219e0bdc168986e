"""Whatever the sound does, a video is written, and the sound keeps with the picture."""

import av
import numpy as np
import pytest

from teamsheet.video import Encoder, Footage
from teamsheet.video.sound import Sound
from tests.support import numbered


def recording(path, layout, rate, clock):
    """Two seconds, with a tone during the second."""
    silent = numbered.write(path.with_name("silent.ts"), frames=50, times=clock + np.arange(50) / 25)
    with av.open(str(silent)) as source, av.open(str(path), "w") as both:
        video, sound = both.add_stream_from_template(source.streams[0]), both.add_stream("ac3", rate, layout=layout)
        time = np.arange(2 * rate) / rate
        samples = np.tile(0.5 * np.sin(3000 * time) * (time >= 1), (sound.cctx.layout.nb_channels, 1))
        frame = av.AudioFrame.from_ndarray(samples.astype("f4"), "fltp", layout)
        frame.rate, frame.pts = rate, round(source.streams[0].start_time * source.streams[0].time_base * rate)
        pictures = [packet for packet in source.demux() if packet.size]
        for packet in pictures:
            packet.stream = video
        both.mux(sorted([*pictures, *sound.encode(frame), *sound.encode(None)], key=lambda p: p.dts * p.time_base))
    return path.read_bytes()


def loud_tenths(source, first_frame=1):
    """Carry the sound into a new video, and say for each tenth of a second whether the tone is on."""
    footage, path = Footage.open([source]), source.with_name("out.mp4")
    with Encoder(path, footage.size, 25) as encoder:
        sound = Sound(footage, encoder)
        for index, (frame, _) in enumerate(footage.frames(first_frame, len(footage))):
            encoder.write(frame, index / 25)
            sound.add(footage.times[first_frame - 1 + index], until=(index + 1) / 25)
        sound.finish()
    with av.open(str(path)) as container:
        samples = np.concatenate([frame.to_ndarray()[0] for frame in container.decode(audio=0)])
    return "".join(str(int(np.abs(samples[at : at + 480]).max() > 0.1)) for at in range(2400, len(samples) - 480, 4800))


@pytest.mark.parametrize("clock", [12, 10, 5000], ids=["runs on", "restarts", "jumps"])
def test_sound_that_changes_its_layout_rate_and_clock_stays_in_step(tmp_path, clock, caplog):
    parts = recording(tmp_path / "1.ts", "stereo", 48000, 10), recording(tmp_path / "2.ts", "5.1", 44100, clock)
    (tmp_path / "a.ts").write_bytes(b"".join(parts))
    assert loud_tenths(tmp_path / "a.ts") == ("0" * 10 + "1" * 10) * 2
    assert loud_tenths(tmp_path / "a.ts", first_frame=61) == "0" * 6 + "1" * 10
    assert not caplog.text


def test_damaged_sound_is_left_silent_and_the_rest_is_kept(tmp_path, caplog):
    data = recording(tmp_path / "a.ts", "stereo", 48000, 10)
    with av.open(str(tmp_path / "a.ts")) as source, av.open(str(tmp_path / "b.mkv"), "w") as damaged:
        streams = [damaged.add_stream_from_template(stream) for stream in source.streams]
        for packet in (packet for packet in source.demux() if packet.size):
            if packet.stream.type == "audio" and 0.3 < packet.pts * packet.time_base - 10 < 0.7:
                packet.update(data[: packet.size][::-1])
            packet.stream = streams[packet.stream.index]
            damaged.mux(packet)
    assert loud_tenths(tmp_path / "b.mkv") == "0" * 10 + "1" * 10
    assert "cannot be decoded" in caplog.text
