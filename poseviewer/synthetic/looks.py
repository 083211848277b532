"""What a rendered person looks like: build, face, hair and clothes."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from poseviewer.synthetic.textures import PATTERNS, colour

Colour = tuple[float, ...]
HAIR_STYLES = ("short", "bob", "bun", "cropped")
_SKINS = np.array([(244, 208, 184), (226, 176, 140), (176, 122, 86), (96, 64, 48)])
_HAIRS = ((34, 28, 26), (62, 42, 30), (104, 68, 40), (196, 160, 100), (150, 72, 38), (176, 174, 170))


@dataclass(frozen=True)
class Look:
    height: float  # mm
    girth: float  # 1 is average
    curves: float  # from 0, broad shoulders, to 1, a narrow waist and wide hips
    skin: Colour
    hair: Colour
    hair_style: str
    shirt: Colour
    accent: Colour
    pattern: str
    sleeves: float  # the share of the arm that is covered
    trousers: Colour
    trouser_length: float
    shoes: Colour
    looseness: float = 1.0
    seed: int = 0

    @classmethod
    def random(cls, random: Generator) -> "Look":
        def cloth() -> Colour:
            return tuple(
                colour(random, (0, 0.85), (0.1, 1)) if random.random() < 0.6 else [random.uniform(20, 245)] * 3
            )

        tone = random.uniform(0, len(_SKINS) - 1)
        skin = tuple(np.interp(tone, range(len(_SKINS)), channel) for channel in _SKINS.T)
        look = cls(
            height=random.uniform(1520, 1920),
            girth=random.triangular(0.8, 1, 1.35),
            curves=random.random(),
            skin=skin,
            hair=_HAIRS[min(random.integers(len(_HAIRS), size=2))] if random.random() < 0.88 else cloth(),
            hair_style=str(random.choice(HAIR_STYLES, p=(0.4, 0.2, 0.2, 0.2))),
            shirt=cloth(),
            accent=cloth(),
            pattern=str(random.choice(PATTERNS, p=(0.3, 0.16, 0.12, 0.22, 0.12, 0.08))),
            sleeves=random.choice([0, 0.2, 0.3, 0.36, 0.7, 0.96, 0.96]),
            trousers=cloth() if random.random() < 0.6 else tuple(random.uniform(0.5, 1.4) * np.array([56, 76, 110])),
            trouser_length=random.choice([0.1, 0.25, 0.35, 0.45, 0.75, 0.97, 0.97, 0.97]),
            shoes=cloth(),
            looseness=random.uniform(0.4, 1.7),
            seed=int(random.integers(2**31)),
        )
        outfit = random.random()
        if outfit < 0.2:  # all of one colour
            return replace(look, trousers=look.shirt)
        if outfit < 0.4:  # for the pool or the gait laboratory
            top = skin if random.random() < 0.7 else look.trousers
            look = replace(look, shirt=top, pattern="plain", sleeves=0, shoes=skin, looseness=random.uniform(-0.8, 0))
            return replace(look, trouser_length=random.choice([0.02, 0.06, 0.2, 0.35]))
        return look
