"""Channels stay with their clip, and in step with it."""

import pickle
from dataclasses import replace

import numpy as np
import pytest

from kinehub import Channel, Clip, Clips, import_recordings, load_dataset, plots, push_dataset, save_dataset, write, zoo
from kinehub.core.clip import Event
from kinehub.core.parallel.runner import map_clips
from kinehub.hub.revision import revision_of
from kinehub.transforms import BodyFrame, FillGaps, Legendre, Resample, Segment

TIMES = np.arange(101) / 100


def timed(name="a"):
    """A second in which the hand's x and every channel tell the time."""
    channels = {
        "emg": Channel(np.arange(1010, dtype="f4") / 1000, 1000, "V"),
        "odd": Channel(np.arange(247, dtype="f4") / 245, 245, "N"),
        "angle": Channel(TIMES.astype("f4"), 100, "deg"),
    }
    points = np.outer(TIMES, [1, 0, 0])[:, None]
    events = (Event("reach", 31, 70),)
    return Clip.from_array(
        points, joints=["hand"], fps=100, unit="m", up="z", id=name, channels=channels, events=events
    )


def assert_in_step(clip):
    frames = np.arange(len(clip.values)) / clip.fps
    for channel in clip.channels.values():
        inside = channel.times <= frames[-1]
        hand = np.interp(channel.times[inside], frames, clip.values[:, 0, 0, 0])
        np.testing.assert_allclose(channel.values[inside], hand, atol=1e-4)
        assert channel.times[-1] >= frames[-1] - 1 / channel.rate - 1e-9


def test_a_piece_has_the_samples_of_its_frames():
    (piece,) = Segment("events").transform(timed())
    np.testing.assert_array_equal(piece.channels["emg"].values, timed().channels["emg"].values[310:700])
    assert piece.channels["odd"].offset == pytest.approx(76 / 245 - 0.31)
    assert_in_step(piece)


@pytest.mark.parametrize("step", [Resample(fps=30), Resample(frames=250), FillGaps()])
def test_a_fast_channel_keeps_its_samples_and_a_stored_angle_follows_the_frames(step):
    (clip,) = step.transform(Segment("events").transform(timed()))
    assert clip.channels["emg"].rate == 1000
    assert (clip.channels["angle"].rate, len(clip.channels["angle"].values)) == (clip.fps, len(clip.values))
    assert_in_step(clip)


@pytest.mark.parametrize(
    "change",
    [
        lambda batch: batch.replace(fps=batch.fps * 2),
        lambda batch: batch.interpolate(100 * TIMES**2, batch.lengths, batch.fps),
    ],
    ids=["faster", "warped"],
)
def test_channels_follow_a_change_of_time(change):
    assert_in_step(map_clips(change, Clips(timed()), "step")[0])


def test_channels_are_stored_and_versioned():
    clips = Clips([timed("a"), replace(timed("b"), channels={}), timed("c")])
    save_dataset(clips, "with-channels")
    c, b, _ = pickle.loads(pickle.dumps(Clips(load_dataset("with-channels", split="train").select([2, 1, 0]))))
    assert b.channels == {} and (c.channels["odd"].rate, c.channels["odd"].unit) == (245, "N")
    assert_in_step(c)
    louder = replace(timed(), channels=timed().channels | {"emg": Channel(np.ones(1010), 1000, "V")})
    first, again, other = (revision_of({"train": Clips(clip)}) for clip in (timed(), timed(), louder))
    assert first == again != other


def test_a_users_column_may_be_called_channels():
    (clip,) = Clips(timed()).with_columns(channels="8", plates=2)
    assert clip.extra == {"channels": "8", "plates": 2} and len(clip.channels) == 3


def test_a_public_plan_names_the_channels_and_keeps_back_the_mass():
    clip = replace(timed(), extra={"file_mass_kg": 61.0})
    plan = push_dataset(clip, "lab/gait", private=False, license="cc-by-4.0", dry_run=True)
    assert (plan.channels, plan.withheld) == (["emg", "odd", "angle"], ["file_mass_kg"])


def test_an_import_keeps_channels_that_only_some_files_have(tmp_path):
    write(replace(timed(), channels={}), tmp_path / "a.c3d")
    import_recordings(tmp_path, "some-channels")
    write(timed(), tmp_path / "b.c3d")
    import_recordings(tmp_path, "some-channels", add=True)
    a, b = Clips(load_dataset("some-channels", split="train"))
    assert not a.channels
    np.testing.assert_array_equal(b.channels["emg"].values, timed().channels["emg"].values)


def test_a_plot_has_a_panel_for_each_unit_and_loses_no_peak():
    spike = np.zeros(100_000)
    spike[54_321] = 7
    clip = replace(timed(), channels=timed().channels | {"<b>": Channel(spike, 100_000, "V")})
    figure = plots.channels(clip, ["<b>", "emg", "angle"], joints=["hand"])
    assert [(line.name, line.yaxis) for line in figure.data] == [
        ("&lt;b&gt;", "y"),
        ("emg", "y"),
        ("angle", "y2"),
        ("hand", "y3"),
    ]
    assert len(figure.data[0].y) <= 6000 and figure.data[0].x[np.argmax(figure.data[0].y)] == 0.54321
    with pytest.raises(ValueError, match="Did you mean 'emg'"):
        plots.channels(clip, "emgg")


def angles(label, person, unit="deg", order=1):
    """Three repetitions, in which the knee bends further than the hip in a squat, and less far in a bow."""
    random = np.random.default_rng([person, len(label)])
    bend = (1 - np.cos(np.linspace(0, 6 * np.pi, 180))) / 2
    sizes = {"knee_angle_l": 90 if label == "squat" else 15, "hip_flexion_l": 60, "locked": 0}
    curves = {
        name: size * (bend * random.uniform(0.8, 1.2) + random.normal(0, 0.005, 180)) for name, size in sizes.items()
    }
    channels = {name: Channel(curve, 30, unit) for name, curve in list(curves.items())[::order]}
    return Clip.from_channels(channels, id=f"{label}{person}", label=label, subject=str(person))


def test_channels_alone_are_cut_and_described():
    pieces = Segment("repetitions").transform(angles("squat", 0))
    assert len(pieces) == len(Segment("repetitions", point="knee_angle_l").transform(angles("squat", 0))) == 3
    knee = pieces[1].channels["knee_angle_l"]
    assert knee.unit == "deg" and abs(knee.values.argmax() - 30) <= 4
    legendre = Legendre(0).fit(pieces)
    assert legendre.get_feature_names_out().tolist() == ["knee_angle_l.P0", "hip_flexion_l.P0", "locked.P0"]
    assert legendre.transform(pieces)[1, 0] == pytest.approx(knee.values.mean(), rel=1e-5)
    with pytest.raises(ValueError, match="channels alone"):
        BodyFrame().transform(pieces)


def test_channels_alone_in_two_units_are_refused():
    with pytest.raises(ValueError, match="deg, rad"):
        Clips([angles("squat", 0), angles("squat", 1, "rad")])


def test_quick_learns_from_channels_alone(tmp_path):
    train = [angles(label, person) for label in ("squat", "bow") for person in range(4)]
    zoo.create("quick", mixtures=50).fit(train).save(tmp_path / "model")
    model = zoo.load(tmp_path / "model")
    test = [angles("bow", 9, order=-1), angles("squat", 9, order=-1)]
    assert model.predict(test).tolist() == ["bow", "squat"]
    with pytest.raises(ValueError, match="knee_angle_l in deg"):
        model.predict(angles("bow", 9, "rad"))
    with pytest.raises(ValueError, match="channels alone"):
        model.predict(timed())
