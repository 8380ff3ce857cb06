"""The state of a training run between epochs, in one safetensors file."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from hashlib import sha256
from itertools import chain
from pathlib import Path

import safetensors.torch
import torch
from torch import Tensor, nn

from kinehub.core.files import PathLike, staged


@dataclass
class TrainingState:
    losses: list[float] = field(default_factory=list)  # one per finished epoch
    average: dict[str, Tensor] = field(default_factory=dict)
    best: dict[str, Tensor] = field(default_factory=dict)


class Checkpoint:
    """The first weights, `data`, `settings` and `identity` tell runs apart: another's file is neither resumed nor
    overwritten.
    """

    def __init__(
        self,
        path: PathLike,
        module: nn.Module,
        optimizers: Sequence[torch.optim.Optimizer],
        data: Iterable[Tensor],
        settings: object,
        identity: str,
    ) -> None:
        self.path = Path(path).expanduser().resolve()
        self.module = module
        self.optimizers = optimizers
        self.identity = identity
        if self.path.is_dir():
            raise ValueError(f"Expected a file for the checkpoint, but {self.path} is a folder. Name a file in it.")
        digest = sha256(repr(settings).encode())
        for tensor in chain(module.state_dict().values(), data):
            digest.update(safetensors.torch.save({"": _plain(tensor)}))
        self.run = digest.hexdigest()

    def write(self, state: TrainingState) -> None:
        groups = {"weights": self.module.state_dict(), "average": state.average, "best": state.best}
        for number, optimizer in enumerate(self.optimizers):
            groups |= {f"{number}.{index}": moments for index, moments in optimizer.state_dict()["state"].items()}
        tensors = {f"{group}/{name}": _plain(t) for group, named in groups.items() for name, t in named.items()}
        with staged(self.path) as partial:
            metadata = {"run": self.run, "identity": self.identity, "losses": json.dumps(state.losses)}
            partial.write_bytes(safetensors.torch.save(tensors, metadata))

    def resume(self) -> TrainingState | None:
        """Restore the module and the optimisers, if the file exists."""
        if not self.path.exists():
            return None
        stranger = ValueError(f"{self.path} is no checkpoint of this data and these settings. Choose another file.")
        groups: dict[str, dict[str, Tensor]] = {}
        try:
            with safetensors.safe_open(self.path, "pt", str(next(self.module.parameters()).device)) as file:
                metadata, keys = file.metadata() or {}, file.keys()
                identity = metadata.get("identity", self.identity)  # the first release stored none
                if (metadata.get("run"), identity) != (self.run, self.identity):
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
        return TrainingState(json.loads(metadata["losses"]), groups.get("average", {}), groups.get("best", {}))


def _plain(tensor: Tensor) -> Tensor:
    return tensor.detach().to("cpu", copy=True).contiguous()
