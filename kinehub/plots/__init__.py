"""Functions from data to a Plotly figure, or from clips to an `Animation`, which plays on a canvas of its own."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
