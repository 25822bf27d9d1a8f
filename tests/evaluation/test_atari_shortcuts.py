"""The table of colours and the partial resizes, bit for bit against whole screens."""

import numpy as np
import pytest
from PIL import Image


def pillow(image):
    return np.asarray(Image.fromarray(image).resize((84, 84), Image.Resampling.BILINEAR))


@pytest.fixture
def recipes(need):
    cv2 = need("cv2")

    def area(image):
        return cv2.resize(image, (84, 84), interpolation=cv2.INTER_AREA)

    def lua(rgb, grey):
        luminance = cv2.cvtColor(rgb.astype(np.float32), cv2.COLOR_RGB2GRAY)
        return (area(luminance) + np.float32(1e-4)).astype(np.uint8)

    def zoo(rgb, grey):
        weights = (0.299, 0.587, 1 - (0.299 + 0.587))
        return pillow(np.tensordot(rgb, weights, (-1, 0)).astype(np.uint8))

    return {
        "lua": lua,
        "dqn-zoo": zoo,
        "dopamine": lambda rgb, grey: area(grey),
        "sb3": lambda rgb, grey: area(cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY)),
    }


@pytest.mark.parametrize(
    ("game", "colour_averaging"),
    [
        ("pong", False),  # changes all its colours after a few frames
        ("enduro", False),  # changes half its rows at every step
        ("asteroids", False),  # draws each object on every other frame
        ("air_raid", False),  # 250 rows, and the PAL palette
        ("seaquest", True),
    ],
)
def test_observations_equal_the_plain_recipe(game, colour_averaging, recipes, need):
    need("ale_py")
    from rlgauge.evaluation.atari.game import Console
    from rlgauge.evaluation.atari.screens import Screens

    console = Console(game, colour_averaging)
    ale, generator = console.ale, np.random.default_rng(0)
    screens = {name: Screens(ale, name, True, None) for name in recipes}
    seen = set()
    for step in range(80):
        if step == 60:
            console.reset()
        pooled = generator.random() < 0.8
        action = int(generator.choice(console.minimal_actions))
        frames = []
        for _ in range(2):
            ale.act(action)
        for _ in range(2):
            ale.act(action)
            frames.append((ale.getScreenRGB(), ale.getScreenGrayscale()))
            for each in screens.values():
                if not pooled:
                    each.forget()
                each.grab()
        rgb, grey = map(np.maximum, *frames) if pooled else frames[1]
        seen.add(rgb.tobytes())
        for name, recipe in recipes.items():
            observation = screens[name].observe()
            assert np.array_equal(observation, recipe(rgb, grey)), (name, step)
            observation[:] = 0  # the agent may do so
    assert len(seen) > 30


def test_the_bilinear_resize_equals_pillows_on_noise_whichever_row_changes(need):
    """Noise meets the ties in rounding that a game's few colours may miss."""
    need("cv2")
    from rlgauge.evaluation.atari.shrinking import bilinear

    generator = np.random.default_rng(0)
    screen, shrinker = np.zeros((210, 160), np.uint8), bilinear(210, 160)
    for rows in [np.arange(210)] * 20 + list(np.arange(210)[:, np.newaxis]):
        screen[rows] = generator.integers(256, size=(len(rows), 160))
        shrinker.update(rows, screen[rows])
        assert np.array_equal(shrinker.image, pillow(screen)), rows


@pytest.mark.parametrize("height", [210, 250])
def test_the_area_resize_by_tiles_equals_opencvs_on_noise(need, height):
    cv2 = need("cv2")
    from rlgauge.evaluation.atari.shrinking import Area, tiled

    generator, shrinker = np.random.default_rng(0), Area(height, 160)
    for _ in range(30):
        screen = generator.integers(256, size=(height, 160), dtype=np.uint8)
        tiles = tiled(screen, *shrinker.tile)
        for part in np.array_split(generator.permutation(len(tiles)), 3):
            shrinker.update(np.sort(part), tiles[np.sort(part)].reshape(-1, shrinker.tile[1]))
        expected = cv2.resize(screen, (84, 84), interpolation=cv2.INTER_AREA)
        assert np.array_equal(shrinker.image, expected)
