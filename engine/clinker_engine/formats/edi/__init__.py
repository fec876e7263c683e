"""What the readers and writers of X12, EDIFACT, HL7 and SWIFT have in common."""
