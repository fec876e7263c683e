# Birch has its own table of rates, in its own layout.
channel:
  target: billing.invoices

resources:
  vat.rates: {value: swiss_rates}

sources:
  vat.table:
    options: {delimiter: ";"}
    schema:
      percent: {source_name: Satz}
