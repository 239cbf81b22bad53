"""The features of the ``dynamics`` recipe: how a few seconds of sound move, at every time scale, as one vector.

Here a *series* is frames transposed, of shape ``(n_channels, n_frames)``, because nearly every statistic runs along
time. A *block* is a function from `Sound` to named arrays. Small constants are floors that keep silence finite.
"""
