"""Metrics and reports."""

from keymill.evaluation.metrics import CUTOFFS, Tally
from keymill.evaluation.report import Report

__all__ = ["CUTOFFS", "Report", "Tally"]
