"""The card of a dataset."""

from dataclasses import dataclass

from kinehub.cards import terms
from kinehub.cards.contents import Contents
from kinehub.cards.text import render


@dataclass(frozen=True)
class About:
    """What rows cannot tell about a dataset, for its card.

    Parameters
    ----------
    title, summary
        The card's heading and its first paragraph.
    makers, citation, homepage
        Who recorded the data, how to cite it, and where it comes from.
    terms
        Its terms in words, in place of the rows' licences.
    protocol
        How the splits were chosen.
    limits
        What its users should know, a sentence each.
    """

    title: str = ""
    summary: str = ""
    makers: str = ""
    citation: str = ""
    homepage: str = ""
    terms: str = ""
    protocol: str = ""
    limits: tuple[str, ...] = ()


def dataset_card(name: str, about: About, contents: Contents | None = None, revision: str = "") -> str:
    """The card in Markdown. Without `contents` it describes a dataset that has not been fetched yet."""
    splits = list(contents.splits) if contents else []
    files = [{"split": _name_for_datasets(split, splits), "path": f"data/{split}.parquet"} for split in splits]
    metadata = {
        "pretty_name": about.title or name,
        **terms.hub_license(contents.licenses if contents else ()),
        "task_categories": ["other"],
        "tags": [
            "kinehub",
            "human-movement",
            "timeseries",
            *(["synthetic"] if contents and contents.synthetic else []),
        ],
        "configs": [{"config_name": "default", "data_files": files}] if files else None,
    }
    return render("dataset.md", metadata, name=name, about=about, data=contents, revision=revision, terms=terms)


def _name_for_datasets(split: str, splits: list[str]) -> str:
    """The library `datasets` keeps the name `all` for the union of the splits."""
    if split.lower() != "all":
        return split
    while split in splits:
        split += "_clips"
    return split
