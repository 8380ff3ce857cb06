"""A regressor's answers, with doubt made plain."""

import polars as pl

from kinehub.core.clips import Clips, Data
from kinehub.core.tables import text_columns
from kinehub.transforms.fill_gaps import FillGaps
from kinehub.transforms.profile import Profile
from kinehub.transforms.segment import Segment, as_segment
from kinehub.zoo.base.regressor import LEVEL, Regressor
from kinehub.zoo.base.targets import score_columns as score_columns  # for `analysis.score_columns`


def estimate(
    model: Regressor,
    data: Data,
    level: float = LEVEL,
    *,
    segment: Segment | str | None = None,
    point: str | None = None,
) -> pl.DataFrame:
    """Give each clip a score with its interval.

    Parameters
    ----------
    model
        A trained regressor.
    data
        The clips.
    level
        The share of true scores that the intervals should hold.
    segment
        A `Segment` or the name of its method, to score each repetition or stride of longer recordings.
    point
        The point whose profile to take, for a model of profiles.

    Returns
    -------
    DataFrame
        `id`, `predicted`, `low`, `high` and `unfamiliar`, which marks the clips that are unlike the training clips:
        their scores are not to be trusted. With `segment`, `start_time` says where each piece begins, in seconds.

    Examples
    --------
    >>> from kinehub import Clips, load_dataset, zoo
    >>> clips = Clips(load_dataset("demo-exercises", split="train"))[:40]
    >>> estimate(zoo.create("quick-regressor", mixtures=20).fit(clips, clips.durations), clips).columns
    ['id', 'predicted', 'low', 'high', 'unfamiliar']
    """
    if not isinstance(model, Regressor):
        raise ValueError(f"Expected a regressor such as quick-regressor, but got a {type(model).__name__}.")
    clips, cutter = Clips(data), as_segment(segment, point)
    if cutter:
        clips = cutter.transform(clips)
        if not len(clips):
            raise ValueError(f"Found no {cutter.method} to score. Try another way to segment, or none.")
    if point:
        clips = Profile(point).transform(FillGaps().transform(clips))
    predicted, low, high = model.assess(clips, level).T
    place = {"start_time": clips.column("start_time")} if cutter else {}
    answers = {"predicted": predicted, "low": low, "high": high, "unfamiliar": model.unfamiliar(clips)}
    return pl.DataFrame(text_columns(id=clips.ids) | place | answers)
