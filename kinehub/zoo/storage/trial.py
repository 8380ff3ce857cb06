"""Checks a stranger's model, whatever its architecture, by running it on a made-up clip within a budget.

Sizes that disagree and indices out of range fail in the model's own code, and absurd settings make huge arrays.
Time depends on the machine, so running out of it ends the trial with a warning, and refuses nothing.
"""

import math
import sys
import time
import warnings
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from types import FrameType
from typing import Any

import numpy as np

from kinehub.core.clip import Clip
from kinehub.core.clips import Clips

_SECONDS, _SECONDS_PER_MB = 5.0, 0.1  # of processor time
_ARRAY_BYTES, _ARRAY_BYTES_PER_BYTE = 256 << 20, 100
_MOST_FRAMES, _MOST_VALUES = 256, 50_000  # and values in each frame
_MOST_SAMPLES = 8


class _TooLarge(BaseException):
    """Not an Exception, so that nothing in the model can catch it."""


class _TooSlow(BaseException):
    """Likewise."""


def try_out(model: Any, weight_bytes: int) -> None:
    """Raise a ValueError unless the model can write its card, and predict or sample."""
    devices = {"device": model.device} if hasattr(model, "device") else {}
    vars(model).update(dict.fromkeys(devices, "cpu"))
    seconds = _SECONDS + _SECONDS_PER_MB * weight_bytes / 1e6
    try:
        # A run that is cut off may leave torch in a mode. In a thread of its own, that ends with the thread.
        with warnings.catch_warnings(action="ignore"), ThreadPoolExecutor(1) as thread:
            array_bytes = _ARRAY_BYTES + _ARRAY_BYTES_PER_BYTE * weight_bytes
            thread.submit(_within_budget, lambda: _run(model), seconds, array_bytes).result()
    except _TooSlow:
        warnings.warn(
            f"The model takes more than {seconds:.0f} s for one short clip here, so it was not checked to the end.",
            stacklevel=3,
        )
    except _TooLarge as error:
        raise ValueError(
            f"its settings are out of proportion to its weights: one short clip takes {error} (check=False allows that)"
        ) from None
    except ImportError:
        raise
    except Exception as error:
        reason = " ".join(str(error).split())[:200].rstrip(".")
        raise ValueError(f"its settings, sizes or indices disagree ({type(error).__name__}: {reason})") from error
    finally:
        vars(model).update(devices)


def _run(model: Any) -> None:
    model.card()
    if hasattr(model, "predict_background"):  # it takes videos, and has a picture of each view
        model.predict_background()
        return
    clip = _made_up(model)
    if hasattr(model, "predict_proba"):
        shares = model.predict_proba(clip)
        if shares.shape != (1, len(model.classes_)) or not np.isfinite(shares).all():
            raise ValueError(f"expected {len(model.classes_)} finite probabilities, but got {shares.size} values")
        model.novelty(clip)
    elif hasattr(model, "predict"):
        model.predict(clip)
    if hasattr(model, "sample"):
        labels = model.classes_[np.unique(np.linspace(0, len(model.classes_) - 1, _MOST_SAMPLES).astype(int))]
        if not np.isfinite(Clips(model.sample(len(labels), labels, random_state=0)).batch().values).any():
            raise ValueError("its samples are all NaN")


def _made_up(model: Any) -> Clips:
    """Points that sway about random places, in the model's layout and of its training clips' mean length."""
    layout, counts = model.layout_, model.training_.splits["train"]
    random, shape = np.random.default_rng(0), layout.frame_shape
    if math.prod(shape) > _MOST_VALUES:
        raise ValueError(f"its layout has frames of the shape {shape}, but at most {_MOST_VALUES} values are tried")
    frames = min(max(counts["frames"] // counts["clips"], 16), _MOST_FRAMES)
    phases = np.add.outer(np.linspace(0, 2 * np.pi, frames), random.uniform(0, 2 * np.pi, shape))
    values = (random.uniform(0.2, 1.5, shape) + 0.1 * np.sin(phases)).astype(np.float32)
    fps = layout.fps or model.training_.fps[0]
    return Clips(Clip(values, layout.joints, fps, layout.unit, layout.up, layout.anchor, "trial", bones=layout.bones))


def _within_budget(run: Callable[[], None], seconds: float, array_bytes: int) -> None:
    """Stop the run at the first line of kinehub that finds the time spent, or a larger array in its variables.

    Memory is only reserved until it is written to, so a huge array is usually seen before it costs anything.
    """
    deadline, modules = time.thread_time() + seconds, len(sys.modules)

    def on_line(frame: FrameType, event: str, argument: Any) -> Any:
        nonlocal deadline, modules
        if modules != len(sys.modules):  # the time that an import takes is not the model's
            deadline, modules = time.thread_time() + seconds, len(sys.modules)
        if time.thread_time() > deadline:
            raise _TooSlow
        for value in frame.f_locals.values():
            if type(value).__name__ in ("ndarray", "Tensor") and value.nbytes > array_bytes:
                raise _TooLarge(f"an array of {value.nbytes / 1e9:.1f} GB")
        return on_line

    def on_call(frame: FrameType, event: str, argument: Any) -> Any:
        return on_line if str(frame.f_globals.get("__name__")).startswith("kinehub.") else None

    sys.settrace(on_call)
    run()
