"""Fits a text into a budget: splits it into units, scores them, selects the best and marks each gap."""
