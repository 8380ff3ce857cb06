"""Follows each page from top to bottom: its blocks of Python, its commands, and the output that it shows of them.

A block fenced as `py` needs the reader's own files, and is left. So is a command that needs those, the network or a
person, but every command must be one that the command line takes.
"""

import re
import shlex
import shutil
from functools import cache
from pathlib import Path

import pytest
import typer

from kinehub import import_recordings, zoo
from kinehub.analysis.practice.folders import write_practice
from kinehub.cli.main import full_app
from kinehub.hub.store import DATASETS

ROOT = Path(__file__).parents[1]
PAGES = {
    page.relative_to(ROOT).as_posix(): page.read_text("utf-8")
    for page in [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md")), *sorted(ROOT.glob("docs/tutorials/*.md"))]
}
SHELLS = ("sh", "bash")
SERVERS = ("app", "watch", "study run")
LEFT_IN_GUIDES = (
    "train flow",  # these take minutes
    "train encoder",
    "deviations study --where",  # these need columns, groups, events or models that only the reader has
    "name-groups",
    "evaluate transfer my-days",
    "train transfer my-days",
    "train transfer my-lab --set init",
)
# The practice files that take the place of those which the guides name.
STAND_INS = {
    "exercises/examples/squat.c3d": ("my-trial.c3d", "squat.c3d"),
    "exercises/session.c3d": ("monday.c3d", "tuesday.c3d"),
    "exercises/others/p1/squat.c3d": ("today.c3d",),
    "exercises/others/p2": ("taught", "other-files"),
    "reaching/control/p01/day1_1.c3d": ("reach.c3d",),
    "walking/p01/usual_1.c3d": ("walk01.c3d",),
    "walking/p01/usual_2.c3d": ("walk02.c3d",),
    "walking/p02": ("trials",),
    "walking": ("recordings", "my-files"),
}
OUTPUTS = {("study make", "folder"), ("push", "repo_id"), ("practice", "topic")}  # arguments that name no input
INPUT_OPTIONS = ("source", "body", "reference", "manifest", "paired", "static")


def blocks_of(text):
    return re.findall(r"^```(\S*)[^\n]*\n(.*?)^```", text, re.S | re.M)


def commands_in(block):
    """The words after `kinehub` in each line, also where another program launches it."""
    lines = (shlex.split(line, comments=True) for line in block.replace("\\\n", " ").splitlines())
    return [words[words.index("kinehub") + 1 :] for words in lines if "kinehub" in words[:-1]]


@cache
def command_line():
    return typer.main.get_command(full_app())


def resolve(words):
    """The command that the first words name, its name, and the other words."""
    command, depth = command_line(), 0
    while hasattr(command, "commands") and words[depth:] and not words[depth].startswith("-"):
        assert words[depth] in command.commands, f"No such command: {shlex.join(words)}"
        command, depth = command.commands[words[depth]], depth + 1
    return command, " ".join(words[:depth]), words[depth:]


def inputs_of(words):
    """The files, datasets and models that a command reads. Only parses it, since an option may connect to a cluster."""
    command, name, others = resolve(words)
    given, unexpected, _ = command.make_parser(typer.Context(command)).parse_args(others)
    assert unexpected == [], shlex.join(words)
    inputs = []
    for parameter in command.params:
        value = given.get(parameter.name)
        values = [value] if isinstance(value, str) else list(value) if isinstance(value, list | tuple) else []
        assert values or not parameter.required, f"{shlex.join(words)} lacks its {parameter.name}"
        is_argument = parameter.param_type_name == "argument"
        if (is_argument or parameter.name in INPUT_OPTIONS) and (name, parameter.name) not in OUTPUTS:
            inputs += values
    return inputs


def needs_a_person(words):
    is_upload = words[0] == "push" and "--dry-run" not in words
    return is_upload or "--cluster" in words or resolve(words)[1] in SERVERS


def provide(name, practice):
    """Whether an input is at hand, or now that a stand-in has taken its place."""
    known = ("demo-exercises", "demo-reaches", *zoo.list_models(), *zoo.list_architectures(), *DATASETS.names())
    if name in known or Path(name).exists():
        return True
    if name == "my-lab":
        import_recordings(practice / "exercises/others", name, pattern="{subject}/{label}.c3d", segment="repetitions")
        return True
    for stand_in, names in STAND_INS.items():
        if Path(name).as_posix() in names:
            (shutil.copytree if (practice / stand_in).is_dir() else shutil.copy)(practice / stand_in, name)
            return True
    return False


def steady(text):
    """Output less what varies by machine: revisions, decimals, percentages and the bars of timelines."""
    return " ".join(re.sub(r"@\w+|(< |-)?\d+\.\d+|\d+%|[#·]+", "", text).split())


def followed_pages():
    for name, text in PAGES.items():
        blocks = blocks_of(text)
        if any(kind in SHELLS and commands_in(block) for kind, block in blocks):
            yield pytest.param(name, marks=pytest.mark.slow)
        elif any(kind == "python" for kind, _ in blocks):
            yield name


@pytest.fixture(scope="module")
def practice(tmp_path_factory):
    folder = tmp_path_factory.mktemp("practice")
    for topic in ("exercises", "reaching", "walking"):
        write_practice(topic, folder / topic)
    return folder


@pytest.mark.parametrize("name", list(followed_pages()))
def test_the_page_can_be_followed(name, cli, store, tmp_path, monkeypatch, request):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("KINEHUB_SOURCES", raising=False)
    is_tutorial = name.startswith("docs/tutorials/")

    def can_run(words):
        if needs_a_person(words):
            return False
        if is_tutorial:  # which must bring all that it needs
            return True
        practice = request.getfixturevalue("practice")
        return not " ".join(words).startswith(LEFT_IN_GUIDES) and all(provide(n, practice) for n in inputs_of(words))

    def run(words):
        return cli(*words, *(["--size", 64, "--rate", 10] if words[:2] == ["study", "make"] else []))

    text = PAGES[name].partition("\n## With ")[0] if is_tutorial else PAGES[name]  # the rest is on the reader's files
    names, printed = {"__name__": "example"}, None
    for kind, block in blocks_of(text):
        if kind == "python":
            exec(compile(block, name, "exec"), names)
        elif kind in SHELLS:
            printed = "".join(run(words) for words in commands_in(block) if can_run(words))
        elif kind == "text" and printed is not None:
            assert [line for line in block.splitlines() if steady(line) not in steady(printed)] == [], printed


@pytest.mark.parametrize("name", PAGES)
def test_commands_are_real(name):
    for kind, block in blocks_of(PAGES[name]):
        for words in commands_in(block) if kind in SHELLS else ():
            inputs_of(words)
    for mention in re.findall(r"`kinehub ([a-z][^`]*)`", PAGES[name]):  # which may be only the start of a command
        command, _, others = resolve(mention.split())
        options = {"--help"} | {option for each in command.params for option in (*each.opts, *each.secondary_opts)}
        assert {word for word in others if word.startswith("--")} <= options, mention


@pytest.mark.parametrize("line", ["measur a.c3d", "measure a.c3d --pont wrist", "train quick", "study power 0.6"])
def test_a_wrong_command_is_noticed(line):
    with pytest.raises(Exception, match=r"No such (command|option)|lacks its|study power"):
        inputs_of(line.split())


@pytest.mark.parametrize("name", PAGES)
def test_links_lead_somewhere(name):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", PAGES[name])
    assert [target for target in targets if not ((ROOT / name).parent / target).exists()] == []
