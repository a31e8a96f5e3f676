"""The stage that shrinks each result once, and records what it sent."""
