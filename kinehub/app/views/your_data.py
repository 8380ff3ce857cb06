"""From uploaded recordings to a dataset and a model."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import streamlit as st

from kinehub import plots, zoo
from kinehub.analysis.evaluation.training import train_and_save
from kinehub.analysis.features.postures import greatest_height
from kinehub.analysis.library.inventory import classifiers_for
from kinehub.analysis.recordings.drafts import Draft, Piece, Reading
from kinehub.app import choices
from kinehub.app.choices import views
from kinehub.app.messages import plain, plainly, warn, warned, working
from kinehub.app.widgets import chart, metrics, play, python, table
from kinehub.core.body.axes import METRES_PER
from kinehub.core.tables import write_csv
from kinehub.loaders.pose.environment import environment
from kinehub.loaders.pose.estimate import VIDEO_SUFFIXES, is_video
from kinehub.loaders.recordings import READERS
from kinehub.transforms.segment import METHODS

_AS_STATED, _WHOLE = "as the file says", "not at all"


def show() -> None:
    if "draft" not in st.session_state:
        st.session_state["draft"] = Draft()
    draft: Draft = st.session_state["draft"]
    if not draft.files:
        return _welcome(draft)
    with st.sidebar:
        file = st.selectbox("Recording", draft.files, key="recording", persist_state="session")
        st.button("Remove it", icon=":material/delete:", on_click=draft.remove, args=[file])
        _settings(draft)
        _uploader(draft, "More recordings")
    if any(is_video(Path(name)) for name in draft.files) and not _has_pose_engine():
        return None
    with working("Reading the recordings"):
        for fault in filter(None, map(draft.fault, draft.files)):
            st.error(plain(fault))
    return views(
        {"Check": _check, "Segments and labels": _segments, "Classify": _classify, "Save and train": _save}, draft, file
    )


def _uploader(draft: Draft, label: str) -> None:
    """Files move into the draft, where they outlast a visit to another page, and the uploader starts afresh."""
    key = f"upload {st.session_state.get('uploads', 0)}"

    def take() -> None:
        with plainly():
            for upload in st.session_state[key]:
                draft.add(upload.name, upload.getvalue())
        st.session_state["uploads"] = st.session_state.get("uploads", 0) + 1

    st.file_uploader(label, accept_multiple_files=True, key=key, on_change=take)


def _welcome(draft: Draft) -> None:
    st.markdown(
        "#### From your recordings to a model\n"
        "1. **Check** the unit and the vertical by eye.\n"
        "2. **Cut** recordings into segments, and correct their boundaries and labels.\n"
        "3. **Classify** them with a trained model.\n"
        "4. **Save** them as a dataset, and train a classifier of your own.",
        anchors=False,
    )
    _uploader(draft, "Recordings")
    st.caption(f"Motion capture and poses: {' '.join(READERS)}. Video: {' '.join(VIDEO_SUFFIXES)}.")
    python(
        'clip = read("squat.c3d")', 'summary = import_recordings("recordings", "my-lab", pattern="{subject}_{label}")'
    )


def _settings(draft: Draft) -> None:
    unit = choices.select("Unit", [_AS_STATED, *METRES_PER, "px"], "unit")
    up = choices.select("Vertical", [_AS_STATED, "z", "y", "x", "-z", "-y", "-x"], "up")
    fps = choices.number("Frames per second", 0.1, 10_000.0, None, "fps", placeholder="If a file has none")
    draft.reading = Reading(None if unit == _AS_STATED else unit, None if up == _AS_STATED else up, fps)
    method = choices.select("Cut into segments", [_WHOLE, *METHODS], "cutting")
    draft.method = "" if method == _WHOLE else method
    draft.pattern = choices.text("Pattern of the file names", "pattern", placeholder="{subject}_{label}")


def _has_pose_engine() -> bool:
    engine = environment("mediapipe")
    if not engine.is_built:
        st.info(plain(f"A video needs a pose engine. {engine.notice}"))
        if st.button("Install it", type="primary"):
            with working("Installing"):
                engine.build()
            st.rerun()
    return engine.is_built


def _given(reading: Reading) -> str:
    return "".join(f", {name}={value!r}" for name, value in vars(reading).items() if value)


def _reading(draft: Draft, file: str) -> str:
    if is_video(Path(file)):
        return f"clip = estimate_pose({file!r}).lifted"
    return f"clip = read({file!r}{_given(draft.reading_of(file))})"


def _check(draft: Draft, file: str) -> None:
    if not draft.fault(file):
        clip, (left, right) = draft.clip(file), st.columns([3, 2], gap="medium")
        with left:
            play([clip], [file], 420)
        with right:
            tallest = f"{greatest_height(clip):.3g} {clip.unit or '(no unit)'}"
            metrics({"Tallest posture": tallest, "Duration": f"{clip.duration:.1f} s"})
            st.markdown(
                "The person should stand upright on the grid, at a likely height, and move at a natural speed. "
                "If not, state the unit, the vertical or the rate in the sidebar."
            )
            warn(*draft.warnings(file))
            st.caption(plain("\n".join(clip.history)))
    table(draft.overview(), 8)
    python(_reading(draft, file), "animation = plots.skeleton(clip)")


def _edit(widget: Any, label: str, value: Any, store: Any, **options: Any) -> None:
    """A widget that shows `value`, and hands a change to `store`."""
    key = f"edit {label}"
    st.session_state[key] = value
    widget(label, key=key, on_change=lambda: store(st.session_state[key]), **options)


def _segments(draft: Draft, file: str) -> None:
    if draft.fault(file):
        return table(draft.overview(), 8)
    clip, pieces, metadata = draft.clip(file), draft.pieces(file), draft.metadata(file)
    left, right = st.columns([2, 3], gap="medium")
    with right, st.container(horizontal=True):
        for name, value in metadata.items():
            _edit(st.text_input, f"{name.capitalize()} of the file", value, partial(draft.state, file, name))
    index = None
    if pieces:
        with right:
            index = _correct(draft, file, pieces)
        with left:
            shown = draft.cut(file)[index]
            play([shown], [f"segment {index + 1}: {shown.label or 'no label'}"], 330)
    else:
        left.info("This recording has no segment, so it would be left out.")
        right.button("Add the whole as one", on_click=draft.correct, args=[file, 0, Piece(0, len(clip.values))])
    chart(plots.segments(clip, draft.spans(file), index), "segments")
    table(draft.manifest(), 8)
    cutting = draft.method and f"spans = transforms.Segment({draft.method!r}).spans(clip)[0]  # before any correction"
    return python(_reading(draft, file), cutting, f"figure = plots.segments(clip, {draft.spans(file)})")


def _correct(draft: Draft, file: str, pieces: list[Piece]) -> int:
    top, frames = st.container(horizontal=True), len(draft.clip(file).values)
    index = top.selectbox("Segment", range(1, len(pieces) + 1), key="piece") - 1
    piece = pieces[index]

    def change(**fields: Any) -> None:
        changed = replace(piece, **fields)
        if changed.start < changed.end:
            draft.correct(file, index, changed)

    hint = "That of the file"
    _edit(top.text_input, "Label of the segment", piece.label, lambda v: change(label=v.strip()), placeholder=hint)
    span = (piece.start, piece.end)
    title = f"Frames, at {draft.clip(file).fps:.4g} a second"
    _edit(st.slider, title, span, lambda v: change(start=v[0], end=v[1]), min_value=0, max_value=max(frames, piece.end))
    middle = sum(span) // 2
    with st.container(horizontal=True):
        halves = [replace(piece, end=middle), replace(piece, start=middle)]
        st.button("Split in two", on_click=draft.correct, args=[file, index, *halves], disabled=middle == piece.start)
        st.button("Join with the next", on_click=draft.join, args=[file, index], disabled=index + 1 == len(pieces))
        st.button("Delete", on_click=draft.correct, args=[file, index])
    return index


def _classify(draft: Draft, file: str) -> None:
    if draft.fault(file):
        return
    name = choices.select("Model", classifiers_for(draft.clip(file)), "classifier", width=360)
    with warned(), working("Classifying"):
        rows = draft.classify(file, zoo.load(name))
    chart(plots.timeline(rows), "timeline")
    table(rows.select("start", "end", "predicted", "confidence"), 8)
    st.caption("The prediction *unfamiliar* means a movement unlike everything that the model was trained on.")
    is_cut, spans = draft.is_cut(file), draft.spans(file)
    python(
        "from kinehub.transforms.pieces import cut_clip" * is_cut,
        _reading(draft, file),
        f"model = zoo.load({name!r})",
        f"pieces = cut_clip(clip, {spans}, 'cut into segments')" * is_cut,
        "rows = analysis.label(model, pieces)" if is_cut else "rows = analysis.timeline(model, clip)",
    )


def _save(draft: Draft, _: str) -> None:
    manifest = draft.manifest()
    people, labels = (manifest[name].filter(manifest[name] != "").n_unique() for name in ("subject", "label"))
    metrics({"Clips": str(len(manifest)), "People": str(people), "Classes": str(labels)})
    lacking = (manifest["label"] == "").sum()
    if lacking:
        st.warning(
            f"Clips without a label: {lacking}. Training needs one on each. Give the pattern of the file names in the "
            "sidebar, or type labels under **Segments and labels**."
        )
    with st.container(horizontal=True, vertical_alignment="bottom"):
        about = "Under a name that is in use, these recordings join those that it holds."
        name = choices.text("Name of the dataset", "name", "my-lab", help=about, width=300)
        is_alone = st.checkbox("Drop its other recordings", help="Earlier versions of the dataset keep them.")
        is_asked = st.button("Save the dataset", type="primary")
        path = draft.folder.with_name("download.csv")
        write_csv(manifest, path)
        st.download_button("Download the manifest", path.read_bytes(), "manifest.csv", on_click="ignore")
    if is_asked:
        with plainly(), working("Saving"):
            st.session_state["saved"], st.session_state["trained"] = draft.save(name, is_alone), None
    model, choice = f"quick.{name}", "replace" if is_alone else "add"
    saved = st.session_state.get("saved")
    if saved:
        st.code(str(saved), None, wrap_lines=True)
        with st.container(horizontal=True, vertical_alignment="bottom"):
            model = st.text_input("Name of the model", f"quick.{saved.name}", width=300).strip()
            is_asked = st.button("Train quick", type="primary")
        if is_asked:
            with plainly(), working("Training on all clips, then cross-validating"):
                st.session_state["trained"] = train_and_save("quick", f"{saved.name}@{saved.revision}", model)
    trained = st.session_state.get("trained")
    if trained:
        outcome, result = trained
        (st.success if result else st.warning)(plain(outcome))
        if result:
            chart(plots.confusion(result), "confusion")
    python(
        f'import_recordings("recordings", {name!r}, manifest="manifest.csv"{_given(draft.reading)}, {choice}=True)',
        f'clips = load_dataset({name!r}, split="train")',
        'result = analysis.cross_validate_few(zoo.create("quick"), clips)',
        f'zoo.save(zoo.create("quick").fit(clips), {model!r})',
    )
