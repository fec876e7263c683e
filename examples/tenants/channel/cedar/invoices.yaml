# Cedar bills returns too, and adds a fee to each line.
channel:
  target: billing.invoices

overrides:
  - op: bypass
    target: billable

  - op: set
    target: priced
    field: config.cxl
    value: emit net = qty * cents + 25
