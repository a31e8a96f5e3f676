"""The catalogue, apart from the kinds that fill it, so that a kind that holds others can use it."""

from tersely.content._engine import Catalogue

KINDS = Catalogue()
