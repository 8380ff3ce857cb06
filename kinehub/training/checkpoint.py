"""The state of a training run between epochs, in one safetensors file."""

import glob
import json
import shutil
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path

import safetensors.torch
import torch
from torch import Tensor, nn

from kinehub.core.files import PathLike, staged


@dataclass
class Standing:
    losses: list[float]  # one per finished epoch
    average: dict[str, Tensor]
    best: dict[str, Tensor]


class Checkpoint:
    """`run` and `settings` identify the run, so that another one's file is never resumed or overwritten."""

    def __init__(
        self, path: PathLike, module: nn.Module, optimizers: Sequence[torch.optim.Optimizer],
        run: Iterable[Tensor], settings: object,
    ) -> None:  # fmt: skip
        self.path, self.module, self.optimizers = Path(path).expanduser().resolve(), module, optimizers
        if self.path.is_dir():
            raise ValueError(f"Expected a file for the checkpoint, but {self.path} is a folder. Name a file in it.")
        digest = sha256(repr(settings).encode())
        for tensor in run:
            digest.update(safetensors.torch.save({"": _plain(tensor)}))
        self.run = digest.hexdigest()

    def write(self, standing: Standing) -> None:
        groups = {"weights": self.module.state_dict(), "average": standing.average, "best": standing.best}
        for number, optimizer in enumerate(self.optimizers):
            groups |= {f"{number}.{index}": state for index, state in optimizer.state_dict()["state"].items()}
        tensors = {f"{group}/{name}": _plain(t) for group, named in groups.items() for name, t in named.items()}
        for abandoned in self.path.parent.glob(f".partial-*/{glob.escape(self.path.name)}"):  # by a killed run
            shutil.rmtree(abandoned.parent)
        with staged(self.path) as partial:
            facts = {"run": self.run, "losses": json.dumps(standing.losses)}
            partial.write_bytes(safetensors.torch.save(tensors, facts))

    def resume(self) -> Standing | None:
        """Restore the module and the optimisers, if the file exists."""
        if not self.path.exists():
            return None
        stranger = ValueError(f"{self.path} is no checkpoint of this data and these settings. Choose another file.")
        groups: dict[str, dict[str, Tensor]] = {}
        try:
            with safetensors.safe_open(self.path, "pt", str(next(self.module.parameters()).device)) as file:
                facts, keys = file.metadata() or {}, file.keys()
                if facts.get("run") != self.run:
                    raise stranger
                for key in keys:
                    group, _, name = key.partition("/")
                    groups.setdefault(group, {})[name] = file.get_tensor(key).clone()
        except safetensors.SafetensorError as error:
            raise stranger from error
        self.module.load_state_dict(groups["weights"])
        for number, optimizer in enumerate(self.optimizers):
            state = {int(key.split(".")[1]): named for key, named in groups.items() if key.startswith(f"{number}.")}
            optimizer.load_state_dict(optimizer.state_dict() | {"state": state})
            for weight, moments in optimizer.state.items():  # a fused step pairs values by their place in memory
                moments |= {name: torch.empty_like(weight).copy_(t) for name, t in moments.items() if t.ndim > 1}
        return Standing(json.loads(facts["losses"]), groups.get("average", {}), groups.get("best", {}))


def _plain(tensor: Tensor) -> Tensor:
    return tensor.detach().to("cpu", copy=True).contiguous()
