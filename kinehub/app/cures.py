"""Kinehub's messages name the options of Python and the shell. On screen they name what the page has instead."""

import re

_AXES = "Give it on this page, where the unit and the vertical are set."
_COLUMN = "under “Columns and trials”"

# What a message says, and what the page says in its place. They are applied in this order.
_CURES = {
    r"Give (?:it \(--up\)|(?:up|unit)=(?: \(--\w+\))? when \w+(?: it)?)\.": _AXES,
    r"Give up= \(--up\), or the offset\.": _AXES,
    r"give the true vertical \(--up\)": "give the true vertical on this page",
    r", with fps= in Python or --fps on the command line": " under “Frames per second”",
    r"Shift one of them \(start_time, or --shift\)": "Move the upload's clock under “Shift”",
    r"pass the folder or archive: load_dataset\(.*?\), or --source on the command line": "name its folder or archive",
    r"no path there ends like \S.*?\. Get": "none of them is there. Get",
    r"Say with --trials how many": f"Say {_COLUMN} how many",
    r"name another with --column(?: \w+=NAME)?": f"name another {_COLUMN}",
    r"Name it, as in --column response=.*\.": f"Name it as the response {_COLUMN}.",
    r"give the study with --study": "name the study's folder",
    r"Make one with 'kinehub study make'": "Name the folder that holds it",
    r"Give subjects, or split by recording": "Choose another protocol",
    r"with paired=True \(--paired\)": "by choosing the design “paired”",
    r"Give only the references of this movement, .* \(--by\)": "Choose other references, or what they are “Alike in”",
    r"Give add=True to keep them .* to drop them": "Choose another name",
    r"Name one with --point": "Choose one under “Point to follow”",
    r"Name them with curves=": "Choose another point, or channels under “More”",
    r"Apply FillGaps\(\) first, or drop them": "Choose another point, or other clips",
    r"Name it, as in --profile wrist|Apply Profile\(point\), or import with --profile POINT": "Choose another model",
    r"If they are positions, name the points with joints=.*": "Give a file that names its points.",
    r"Label or drop them, or pass y": "Choose a labelled dataset, or label the recordings on the page Your data",
    r"import all the files with --replace": "save again and drop the recordings from elsewhere",
    r"Otherwise do without them: a model trained with joints=.*": "Otherwise choose transfer, which needs fewer.",
    r"by size, joints=": "by size, the layout ",
    r" FillGaps\(\) bridges longer gaps\.": "",
    r"\bHTTPS?ConnectionPool\(host='([^']*)'.*?\)+\. Try": r"\1 does not answer). Try",
}


def on_screen(message: object) -> str:
    text = str(message)
    for pattern, words in _CURES.items():
        text = re.sub(pattern, words, text)
    return text
