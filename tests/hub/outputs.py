import numpy as np

from kinehub import Clips


def outputs(model, clips):
    """Arrays of all that a model computes, whatever its task."""
    if hasattr(model, "sample"):
        return [Clips(model.sample(3, random_state=0)).batch().values]
    if hasattr(model, "embed"):
        return [model.embed(clips)]
    if hasattr(model, "predict_proba"):
        return [model.predict_proba(clips), model.predict(clips).astype(str), model.novelty(clips)]
    if hasattr(model, "predict_interval"):
        return [model.assess(clips), model.unfamiliar(clips)]
    predicted = model.predict(clips)
    return [predicted if isinstance(predicted, np.ndarray) else Clips(predicted).batch().values]
