"""The pages that `kinehub discover` and `kinehub search` write."""

from collections.abc import Mapping, Sequence

import polars as pl

from kinehub.cards.text import counted
from kinehub.core.clip import Clip
from kinehub.plots.animation import skeleton
from kinehub.plots.timelines import timeline
from kinehub.reports.page import Page

_MOST_TIMELINES = 40
MOST_PLAYED = 12  # of a search's matches
_IN_A_ROW = 4


def group_summary(pieces: pl.DataFrame) -> pl.DataFrame:
    return (
        pieces.drop_nulls("group")
        .group_by("group")
        .agg(pieces=pl.len(), recordings=pl.n_unique("id"), seconds=(pl.col("end") - pl.col("start")).sum())
        .sort("group")
    )


def discovery_page(pieces: pl.DataFrame, typical: Mapping[int, Sequence[Clip]], command: str) -> Page:
    """`command` is the one that names the groups."""
    recordings = pieces.partition_by("id", as_dict=True)
    page = Page(
        "Discovered actions",
        f"{counted(len(recordings), 'recording')}, cut where the action changes. Pieces that look alike form "
        f"{counted(len(typical), 'group')}. No labels were used.",
    )
    page.section("Groups", "Play each group's most typical pieces, and decide what to call it.")
    for group in group_summary(pieces).iter_rows(named=True):
        clips = typical[group["group"]]
        title = f"Group {group['group']}: {counted(group['pieces'], 'piece')}, {group['seconds']:.0f} s in all"
        page.figures(skeleton(clips, [f"{clip.recording}, {clip.start_time:.1f} s" for clip in clips], title, 340))
    page.section("Naming", "Give groups of one action the same name, and leave out those that you do not need.")
    page.code(command)
    page.section("Timelines", f"The first {_MOST_TIMELINES} recordings." * (len(recordings) > _MOST_TIMELINES))
    for (name,), own in list(recordings.items())[:_MOST_TIMELINES]:
        page.figures(timeline(own, str(name)))
    page.section("Pieces", "Typicality is 1 at the centre of a group.")
    page.table(pieces, "pieces")
    return page


def search_page(example: Clip, found: pl.DataFrame, matches: Sequence[Clip]) -> Page:
    page = Page("Similar movements", "Similarity is 1 for the same movement, and under about 0.6 for another.")
    page.figures(skeleton(example, [example.recording or example.id], "The example", 340))
    names = [f"{name}, {start:.1f} s ({alike:.2f})" for name, start, alike in found["id", "start", "similarity"].rows()]
    for first in range(0, len(matches), _IN_A_ROW):
        row = slice(first, first + _IN_A_ROW)
        page.figures(skeleton(matches[row], names[row], height=340))
    page.table(found, "matches")
    return page
