"""The torch modules of the skeleton classifiers. They take clips × frames × persons × joints × coordinates."""
