import re
from pathlib import Path
from typing import Annotated, Any

import typer

from kinehub.cli.app import app
from kinehub.cli.options import AsJson, Overwrite
from kinehub.cli.printing import print_json

study = typer.Typer(help="Make, run and analyse a perception study.", no_args_is_help=True, rich_markup_mode=None)
app.add_typer(study, name="study")

Folder = Annotated[Path, typer.Argument(help="The study's folder.")]
_CONTROLS = "inverted, scrambled, phase-scrambled, posture-only or motion-only"


def option(text: str, *names: str, **more: Any) -> Any:
    return typer.Option(*names, help=text, show_default=False, **more)


@study.command()
def make(
    folder: Folder,
    source: Annotated[str | None, option("A generator or dataset. [default: flow.laban-effort]", "--from")] = None,
    labels: Annotated[tuple[str, str] | None, option("The label asked for, and the other.", metavar="A B")] = None,
    pairs: Annotated[int | None, option("[default: 15]")] = None,
    question: Annotated[str | None, option("For pairs, it must ask for the first label.")] = None,
    duration: Annotated[str | None, option("equal, natural or a number of seconds. [default: equal]")] = None,
    size: Annotated[str | None, option("Pixels, such as 640x480. [default: 480]")] = None,
    rate: Annotated[float | None, option("Frames a second. [default: 60]")] = None,
    radius: Annotated[float | None, option("Of a dot, in pixels.")] = None,
    seed: Annotated[int | None, option("The same seed gives the same study. [default: 0]")] = None,
    curvature: Annotated[float | None, option("Dot: -1 to 1. [default: random for each pair]")] = None,
    point: Annotated[str | None, option("The joint whose speed a dot takes, or a body is given.")] = None,
    body: Annotated[str | None, option("A dataset, generator or file of skeletons, to retime by the source.")] = None,
    body_label: Annotated[str | None, option("Which of the body's movements.")] = None,
    continuum: Annotated[str | None, option("Blend the labels: a number of steps, or weights as in 0,0.4,1.")] = None,
    level_column: Annotated[str | None, option("Make a continuum of the levels in this column of a dataset.")] = None,
    repeats: Annotated[int | None, option("Continuum: videos at each level. [default: 10]")] = None,
    sticks: Annotated[bool, option("Draw stick figures in place of point lights.", "--sticks")] = False,
    azimuth: Annotated[float | None, option("Lights: 0 is from the front, 90 from the right. [default: 30]")] = None,
    elevation: Annotated[float | None, option("Lights: degrees above the horizon.")] = None,
    control: Annotated[list[str] | None, option(f"Lights: {_CONTROLS}; may be repeated.")] = None,
    against: Annotated[list[str] | None, option("Lights: pair each clip with itself under this control.")] = None,
    mask: Annotated[int | None, option("Lights: the number of noise dots.")] = None,
    primitives: Annotated[int | None, option("Lights: reconstruct from this many primitives.")] = None,
    joints: Annotated[str | None, option("Lights: a layout, or joints with commas between.")] = None,
    travel: Annotated[bool, option("Lights: keep movement over the ground.", "--travel")] = False,
    like: Annotated[Path | None, option("Make the study of this manifest again, exactly.")] = None,
    replace: Annotated[bool, option("Replace a study that nobody has joined.", "--replace")] = False,
    as_json: AsJson = False,
) -> None:
    """Write pairs of videos, or a continuum, of moving dots, point lights or stick figures."""
    from kinehub.perception import Design, Lights, Screen, make_study, remake_study
    from kinehub.perception.design import DEFAULT_SOURCE

    if size and not re.fullmatch(r"\d{1,5}([x×]\d{1,5})?", size):
        raise ValueError(f"Expected a size such as 480 or 640x480, but got {size!r}.")
    sides = [int(side) for side in re.split("[x×]", size)] if size else [None]
    screen = _given(width=sides[0], height=sides[-1], fps=rate, radius=radius)
    lit = tuple(name.strip() for name in joints.split(",")) if joints and "," in joints else joints
    lights = _given(
        azimuth=azimuth,
        elevation=elevation,
        controls=control or None,
        mask=mask,
        primitives=primitives,
        joints=lit,
        travel=travel or None,
        sticks=sticks or None,
    )
    seconds = float(duration) if duration and re.fullmatch(r"-?\d*\.?\d+", duration) else duration
    design = _given(
        labels=labels,
        pairs=pairs,
        question=question,
        duration=seconds,
        curvature=curvature,
        point=None if body else point,
        body_point=point if body else None,
        body_label=body_label,
        continuum=_levels(continuum) if continuum else None,
        level_column=level_column,
        repeats=repeats,
        seed=seed,
        lights=Lights(**lights) if lights else None,
        screen=Screen(**screen) if screen else None,
        against=against or None,
    )
    is_continuum = bool(continuum or level_column)
    if (pairs if is_continuum else repeats) is not None or (continuum and level_column):
        raise ValueError("Give either --pairs, or --repeats with one of --continuum and --level-column.")
    if like and design:
        raise ValueError("--like takes the whole design from the manifest. Leave out the other options.")
    if like:
        made = remake_study(folder, like, source, body=body, replace=replace)
    else:
        made = make_study(folder, source or DEFAULT_SOURCE, Design(**design), body=body, replace=replace)
    if as_json:
        return print_json({"folder": str(made.folder)} | made.manifest())
    return typer.echo(
        "\n".join(made.describe())
        + f"\nWrote {len(made.pair()) * made.pairs} videos and a practice round to {made.folder}. "
        + "Edit consent.txt and instructions.txt there, then use 'kinehub study run'."
    )


@study.command()
def run(
    folder: Folder,
    host: Annotated[str, typer.Option(help="0.0.0.0 lets other computers take part.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free one.")] = 8600,
) -> None:
    """Serve the participants' page, and store each answer as it is given."""
    from kinehub.perception import serve

    serve(folder, host, port, lambda address: typer.echo(f"The study is at {address} until you press Ctrl+C."))


@study.command()
def analyze(
    answers: Annotated[list[Path], typer.Argument(help="A study's folder, or CSV files with a row per answer.")],
    key: Annotated[Path | None, option("The study that scores files which name videos.", "--study")] = None,
    trials: Annotated[int | None, option("The trials of a whole session, with any repeats.", min=1)] = None,
    column: Annotated[list[str] | None, option("Such as response=keys; may be repeated.", metavar="ROLE=NAME")] = None,
    out: Annotated[Path | None, option("The page to write. [default: beside the answers]")] = None,
    overwrite: Overwrite = False,
    as_json: AsJson = False,
) -> None:
    """Test accuracy against chance or fit psychometric curves, and write a page with figures and CSV tables."""
    from kinehub import perception
    from kinehub.reports.page_files import table_path
    from kinehub.reports.study import study_page

    if faulty := [entry for entry in column or () if not entry.partition("=")[2]]:
        raise ValueError(f"Expected a column as ROLE=NAME, but got {faulty[0]!r}.")
    columns = dict(entry.split("=", 1) for entry in column or ())
    result = perception.analyze(answers, study=key, trials=trials, columns=columns)
    first = (result.files or answers)[0]
    out = out or (first / "results.html" if first.is_dir() else first.with_name(f"{first.stem}-results.html"))
    page = study_page(result)
    written = {table_path(out.expanduser().resolve(), name) for name in page.tables}
    if out.suffix != ".html" or written & {path.resolve() for path in result.files}:
        raise ValueError(f"Expected an .html file whose tables overwrite no answers, but got {out}. Choose another.")
    path = page.write(out, overwrite)
    if as_json:
        return print_json(result.summary() | {"page": str(path)})
    return typer.echo("\n".join([*result.describe(), f"Wrote {path}, with {path.stem}-answers.csv beside it."]))


@study.command()
def power(
    accuracy: Annotated[float | None, option("The expected mean accuracy, such as 0.65.")] = None,
    sd: Annotated[float, typer.Option(help="Its SD over participants; the default is the paper's.")] = 0.1974,
    effect: Annotated[float | None, option("Cohen's d, in place of those two.")] = None,
    wanted: Annotated[float, typer.Option("--power", help="The chance of finding the effect.")] = 0.8,
    alpha: Annotated[float, typer.Option(help="The two-sided level of the test.")] = 0.05,
    as_json: AsJson = False,
) -> None:
    """Give the number of participants that an expected effect needs."""
    from kinehub.perception import statistics

    if accuracy is not None and effect is None:
        effect = statistics.effect_size(accuracy, sd)
    elif accuracy is not None or effect is None:
        raise ValueError("Say what you expect, with either --accuracy or --effect.")
    needed = statistics.sample_size(effect, wanted, alpha)
    reached = statistics.power(needed, effect, alpha)
    if as_json:
        return print_json({"participants": needed, "effect": effect, "power": reached, "alpha": alpha})
    return typer.echo(
        f"{needed} finished participants find d = {effect:.2f} with power {reached:.1%} at alpha {alpha}."
    )


def _levels(text: str) -> int | tuple[float, ...]:
    try:
        return int(text) if text.isdecimal() else tuple(map(float, re.split(r"[,;\s]+", text.strip(" ,;"))))
    except ValueError:
        raise ValueError(f"Expected a number of steps, or weights such as 0,0.4,0.6,1, but got {text!r}.") from None


def _given(**options: Any) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}
