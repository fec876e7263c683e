"""What is known of EDIFACT, X12, HL7 and SWIFT, whose files are not read."""
