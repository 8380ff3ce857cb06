"""Small plain tables to import, and the dataset that they gave."""

from kinehub import Clips, load_dataset


def save(path, start=0, joints=("a", "b"), frames=40, dims=3, blank=()):
    """A plain table at 10 frames/s in which every coordinate is `start` plus the frame's number."""
    lines = [["time", *(f"{joint}_{axis}" for joint in joints for axis in "xyz"[:dims])]]
    for frame in range(frames):
        cells = ["" if (joint, frame) in blank else start + frame + 1 for joint in joints for _ in range(dims)]
        lines.append([frame / 10, *cells])
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("\n".join(",".join(map(str, line)) for line in lines))


def imported(name="lab", split="train"):
    return Clips(load_dataset(name, split=split))
