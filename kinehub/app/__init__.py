"""The Streamlit app: layout only."""
