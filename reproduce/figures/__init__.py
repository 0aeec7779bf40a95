"""One figure of the paper each. A figure lists its runs, draws them, and words its caption."""

from reproduce.figures.epochs import ByEpoch
from reproduce.figures.parts import Parts
from reproduce.figures.strength import ByStrength
from reproduce.figures.width import ByWidth
from reproduce.settings import HIGH_ORDERS, TRIPLETS

FIGURES = {
    "4.1": ByStrength(),
    "4.2": Parts("large"),
    "4.3": ByWidth(TRIPLETS),
    "4.4": ByEpoch(absorber=False),
    "S1": ByEpoch(absorber=True),
    "S2": ByWidth(HIGH_ORDERS),
    "S3": Parts("small"),
}
