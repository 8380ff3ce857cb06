import numpy as np
import pytest

from kinehub import Clips
from kinehub.analysis.papers.taylor_study import score_cells, untrained_cells


@pytest.mark.slow
def test_networks_are_not_scored_on_copies_of_their_training_clips(train, test):
    known, new = (clips[np.isin(clips.labels, ["deep squat", "side lunge"])][:6] for clips in (train, test))
    cell = "st-gcn", "joints"
    result = score_cells({cell: untrained_cells(epochs=1, frames=8)[cell]}, known, Clips([new, known[:2]]))[cell]
    assert list(result.ids) == list(new.ids) and "left out 2 clips" in result.protocol
