"""The catalogue, apart from the kinds that fill it, so that a kind that holds others can use it."""

from tersely.content._cutting.kind import Catalogue

KINDS = Catalogue()
