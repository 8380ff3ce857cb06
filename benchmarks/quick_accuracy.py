"""Accuracy, calibration and fit time of quick and of posture-forest on each set's test split."""

import time

import polars as pl

from kinehub import Clips, analysis, load_dataset, zoo

TARGETS = {
    "utd-mhad": 93, "msr-action3d": 87, "utkinect-action3d": 97, "nw-ucla": None, "nw-ucla.cross-view": None,
    "nw-ucla.cross-view-published": 92, "ui-prmd": None, "ui-prmd.correctness": None, "sbu-interaction": None,
}  # fmt: skip


def measure(name):
    train, test = (Clips(load_dataset(name, split=split)) for split in ("train", "test"))
    start = time.perf_counter()
    model = zoo.create("quick").fit(train)
    seconds = time.perf_counter() - start
    result = analysis.evaluate(model, test, keep_seen=True)  # as the published figures do
    return {
        "set": name,
        "protocol": result.protocol,
        "posture-forest": 100 * zoo.create("posture-forest").fit(train).score(test),
        "quick": 100 * result.accuracy,
        "target": TARGETS[name],
        "calibration error": result.calibration_error,
        "fit seconds": seconds,
    }


if __name__ == "__main__":
    with pl.Config(tbl_formatting="MARKDOWN", tbl_width_chars=200, fmt_str_lengths=80, float_precision=3):
        print(pl.DataFrame([measure(name) for name in TARGETS]))
