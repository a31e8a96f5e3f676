"""The stage that shrinks each result once, and records what it sent."""

from tersely.conversation._stages._stable._compressor import StableCompressor

__all__ = ["StableCompressor"]
