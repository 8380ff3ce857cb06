"""How good a model is: scores, their protocols, comparisons and leaderboards."""
