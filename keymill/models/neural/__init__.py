"""The methods that train a network. Only `reader`, `tagger`, `generator` and `training` import torch."""
