# Alder differs only in a value.
channel:
  target: billing.invoices

config:
  vat.exempt: {value: books}
