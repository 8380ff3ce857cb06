"""A conditional vector-quantised autoencoder of speed profiles, with a prior over its codes."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, mse_loss, normalize

from kinehub.zoo.generators.profiles import CHANNELS, EMBEDDING, Decoder, ProfileGenerator, as_channels, squared_error
from kinehub.zoo.networks.profile_network import POSITIONS, WIDTH, backbone

_WORDS, _WORD_SIZE = 64, 4  # entries of the codebook, called words here since `codes` number the labels
_COMMITMENT = 0.25
_PRIOR_WIDTH = 96
_PRIOR_WEIGHT = 0.05  # its weights are its own, so this only sets its part in the clipped gradient


class CVQVAE(ProfileGenerator):
    """A conditional vector-quantised autoencoder of speed profiles and their durations. A recurrent prior draws a
    sequence of codes from the label alone, so samples are new profiles and not reconstructions.

    Parameters
    ----------
    epochs, batch_size, learning_rate
        How long and how fast it trains. None stands for about 1,500 steps, in at most 300 epochs.
    init
        Weights to fine-tune: a trained model, or whatever `zoo.load` takes.
    random_state, device, checkpoint
        The seed; `cpu`, `cuda` or None for a GPU if there is one; a file from which an interrupted run resumes.
    """

    usual_steps, most_epochs = 1500, 300

    def _build(self) -> nn.Module:
        return _Module(len(self.classes_))

    def _draw(self, codes: Tensor, random: np.random.Generator) -> Tensor:
        module, state, words = self.module, None, []
        word = torch.zeros((len(codes), 1, _WORD_SIZE), device=codes.device)
        for position, noise in enumerate(self._floats(random.gumbel(size=(POSITIONS, len(codes), 1, _WORDS)))):
            scores, state = module.predict(word, codes, position, state)
            word = module.codebook[(scores + noise).argmax(dim=2)]
            words.append(word)
        return module.decode(torch.cat(words, dim=1), codes)


class _Module(nn.Module):
    def __init__(self, classes: int) -> None:
        super().__init__()
        self.encoder = nn.Sequential(backbone(CHANNELS), nn.Conv1d(WIDTH, _WORD_SIZE, 1))
        self.words = nn.Parameter(torch.randn(_WORDS, _WORD_SIZE))
        self.label = nn.Embedding(classes, EMBEDDING)
        self.decoder = nn.Sequential(nn.Conv1d(_WORD_SIZE + EMBEDDING, WIDTH, 3, padding=1), nn.ReLU(), Decoder())
        self.label_prior, self.place = nn.Embedding(classes, _PRIOR_WIDTH), nn.Embedding(POSITIONS, _PRIOR_WIDTH)
        self.read = nn.Linear(_WORD_SIZE, _PRIOR_WIDTH)
        self.prior = nn.LSTM(_PRIOR_WIDTH, _PRIOR_WIDTH, batch_first=True)
        self.choose = nn.Linear(_PRIOR_WIDTH, _WORDS)
        for embedding in (self.label_prior, self.place):
            nn.init.normal_(embedding.weight, std=0.1)

    @property
    def codebook(self) -> Tensor:
        """Words and encodings lie on a small sphere, which keeps most words in use."""
        return normalize(self.words, dim=1)

    def decode(self, words: Tensor, codes: Tensor) -> Tensor:
        labels = self.label(codes)[:, None].expand(-1, POSITIONS, -1)
        return self.decoder(torch.cat([words, labels], dim=2).mT)

    def predict(self, words: Tensor, codes: Tensor, first: int = 0, state: object = None) -> tuple[Tensor, object]:
        """Scores for the word that follows each of these, which stand at the positions from `first` on."""
        places = self.place.weight[first : first + words.shape[1]]
        outputs, state = self.prior(self.read(words) + places + self.label_prior(codes)[:, None], state)
        return self.choose(outputs), state

    def loss(self, rows: Tensor, codes: Tensor) -> Tensor:
        encoded, codebook = normalize(self.encoder(as_channels(rows)).mT, dim=2), self.codebook
        chosen = (encoded @ codebook.T).argmax(dim=2)
        words = nn.functional.embedding(chosen, codebook)
        made = self.decode(encoded + (words - encoded).detach(), codes)
        quantising = mse_loss(words, encoded.detach()) + _COMMITMENT * mse_loss(encoded, words.detach())
        scores, _ = self.predict(nn.functional.pad(words.detach(), (0, 0, 1, -1)), codes)
        prior = cross_entropy(scores.flatten(0, 1), chosen.flatten())
        return squared_error(made, rows) + quantising + _PRIOR_WEIGHT * prior
