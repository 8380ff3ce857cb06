"""The cure for clips that lack a unit or a vertical, or whose points have names that kinehub does not know."""

from typing import Any

import streamlit as st

from kinehub.analysis.library.restating import save_restated
from kinehub.app.address import choose
from kinehub.app.messages import plainly, working
from kinehub.core.body.axes import METRES_PER
from kinehub.loaders.load import dataset_manifest

CORRECTIONS = "Unit, vertical and names"
_UPS = {3: ("z", "y", "x", "-z", "-y", "-x"), 2: ("-y", "y")}


def corrections(key: str, dims: int, unit: str, up: str) -> dict[str, Any]:
    """Those of `unit`, `up` and `rename` that are filled in. The empty fields show `unit` and `up`."""
    given: dict[str, Any] = {
        "unit": st.selectbox("The numbers are in", [*METRES_PER, "px"], None, placeholder=unit, key=f"unit {key}"),
        "up": st.selectbox("Up is", _UPS[dims], None, placeholder=up, key=f"up {key}"),
    }
    typed = st.text_input("Rename points", placeholder="P1=left_hip, P2=left_knee", key=f"rename {key}")
    pairs = (pair.partition("=") for pair in typed.split(",") if pair.strip())
    given["rename"] = {old.strip(): new.strip() for old, _, new in pairs}
    return {name: value for name, value in given.items() if value}


def offer_restating(dataset: str) -> None:
    contents = dataset_manifest(dataset).contents
    if "skeleton" not in contents.kind:
        return
    with st.sidebar.expander(CORRECTIONS, expanded=not contents.up), st.form(f"restate {dataset}", border=False):
        dims = 3 if "3D" in contents.kind else 2
        given = corrections(dataset, dims, contents.unit or "Not stated", contents.up or "Not stated")
        if st.form_submit_button("Save a corrected copy") and given:
            with plainly():
                with working("Converting"):
                    choose("dataset", save_restated(dataset, **given))
                st.rerun()
