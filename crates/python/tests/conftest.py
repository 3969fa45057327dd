import numpy as np
import pytest


def blur(image):
    for axis in (0, 1):
        image = sum(np.roll(image, shift, axis) for shift in (-1, 0, 1)) / 3
    return image


def make_scene(seed=0):
    """Five frames, each sharp in a band of rows, and their truth; from 0 to 1."""
    blurs = [blur(np.kron(np.random.default_rng(seed).uniform(0.1, 0.9, (20, 32)), np.ones((5, 5))))]
    for _ in range(4):
        blurs.append(blur(blur(blurs[-1])))
    frames = [np.vstack([blurs[abs(band - z)][20 * band : 20 * band + 20] for band in range(5)]) for z in range(5)]
    return np.array(frames), blurs[0]


@pytest.fixture
def scene():
    return make_scene
