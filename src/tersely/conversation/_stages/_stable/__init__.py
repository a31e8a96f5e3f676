"""The stage that shrinks each result once, and records what it sent."""

from tersely.conversation._stages._stable._compressor import RequestResult, StableCompressor

__all__ = ["RequestResult", "StableCompressor"]
