"""Checks of pipelines that read or write X12, EDIFACT, HL7 or SWIFT."""
