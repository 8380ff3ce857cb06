"""The script that Streamlit runs at every change."""

from pathlib import Path

import streamlit as st

from kinehub.app.navigation import PAGES, page

_STYLE = """<style>
.stMainBlockContainer { padding: 4rem 2.5rem 2rem }
.st-key-address-writer, div:has(> .st-key-address-writer) { display: none }
</style>"""

if __name__ == "__main__":
    icon = Path(__file__).with_name("icon.svg").read_text("utf-8")
    chosen = st.navigation({menu: list(map(page, titles)) for menu, titles in PAGES.items()}, position="top")
    st.set_page_config(f"{chosen.title} · kinehub", icon, "wide", 270)
    name = '<text x="36" y="24" font-family="sans-serif" font-size="21" font-weight="600" fill="#2B8CC4" stroke="none">'
    st.logo(icon.replace("0 0 32", "0 0 130").replace("</svg>", f"{name}kinehub</text></svg>"), size="large")
    st.html(_STYLE)
    chosen.run()
