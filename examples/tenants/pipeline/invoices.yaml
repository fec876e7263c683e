# Prices the lines of invoices. Each folder of ../channel changes it for one tenant.
pipeline:
  name: invoices
  vars:
    currency: {type: string, default: EUR}

nodes:
  - type: source
    name: lines
    config:
      name: lines
      type: csv
      path: lines.csv
      schema:
        - {name: invoice, type: string}
        - {name: category, type: string}
        - {name: qty, type: int}
        - {name: cents, type: int}

  - type: composition
    name: vat
    input: lines
    use: ../composition/vat.comp.yaml
    inputs: {rows: lines}
    resources: {rates: standard_rates}

  - type: transform
    name: billable
    input: vat
    config:
      cxl: filter qty > 0

  - type: transform
    name: priced
    input: billable
    config:
      cxl: emit net = qty * cents

  - type: transform
    name: totalled
    input: priced
    config:
      cxl: |
        emit total = net + net * percent / 100
        emit currency = $vars.currency

  - type: sink
    name: out
    input: totalled
    config:
      name: out
      type: csv
      path: invoices-{channel}.csv
