import os
import socket
import subprocess
import sys

import numpy as np

from kinehub import zoo

SCRIPT = """
import os, numpy as np, torch
from kinehub import Clips, load_dataset, zoo
from kinehub.training.loop import Objective, train

rank, inputs = os.environ["RANK"], np.random.default_rng(0).normal(size=(9, 2)).astype("f")
line = torch.nn.Linear(2, 1, bias=False)
torch.nn.init.zeros_(line.weight)
sizes = []
objective = Objective(lambda x: sizes.append(len(x)) or line(x).mean(), torch.optim.SGD(line.parameters(), 1.0))
train(line, [objective], lambda rows: [inputs[rows]], np.arange(9), epochs=1, batch_size=9)
assert sizes == [5 - int(rank)]
np.testing.assert_allclose(line.weight.detach()[0], -inputs.mean(axis=0), rtol=1e-5)

clips = Clips(load_dataset("demo-exercises", split="train"))[:21]
zoo.create("hybrid", width=8, members=1, frames=8, epochs=2, batch_size=8).fit(clips).save(rank)
"""


def test_two_processes_share_each_batch_and_end_with_one_model(tmp_path):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    launch = {"MASTER_ADDR": "127.0.0.1", "MASTER_PORT": str(port), "WORLD_SIZE": "2", "ACCELERATE_USE_CPU": "true"}
    launch["GLOO_SOCKET_IFNAME"] = socket.if_nameindex()[0][1]  # loopback
    runs = [
        subprocess.Popen(
            [sys.executable, "-c", SCRIPT], cwd=tmp_path, env=os.environ | launch | {"RANK": rank, "LOCAL_RANK": rank}
        )
        for rank in "01"
    ]
    try:
        assert [run.wait(300) for run in runs] == [0, 0]
    finally:
        for run in runs:
            run.kill()
    first, second = (zoo.load(tmp_path / rank).weights_ for rank in "01")
    for name, weight in first.items():
        np.testing.assert_array_equal(weight, second[name])
