import json
import shutil
from hashlib import sha256

import numpy as np
import safetensors.numpy


def forged(original, folder, where, change):
    """A copy with one array or one entry of the config changed, and with digests that fit."""
    shutil.copytree(original, folder)
    config = json.loads((folder / "config.json").read_text())
    arrays = safetensors.numpy.load_file(folder / "model.safetensors")
    if where in arrays:
        arrays[where] = np.ascontiguousarray(change(arrays[where]))
    else:
        *path, last = (int(key) if key.isdigit() else key for key in where.split("/"))
        entry = config
        for key in path:
            entry = entry[key]
        entry[last] = change
    safetensors.numpy.save_file(arrays, folder / "model.safetensors")
    config["weights_sha256"] = sha256((folder / "model.safetensors").read_bytes()).hexdigest()
    (folder / "config.json").write_text(json.dumps(config))
    return folder
