_compose:
  name: vat
  inputs:
    rows:
      schema:
        - {name: invoice, type: string}
        - {name: category, type: string}
        - {name: qty, type: int}
        - {name: cents, type: int}
  outputs: {out: taxed}
  config_schema:
    exempt: {type: string, default: none, description: A category that bears no tax.}
  resources_schema:
    rates: {kind: file, required: true}

nodes:
  - type: source
    name: table
    config:
      name: table
      type: csv
      resource: rates
      schema:
        - {name: category, type: string}
        - {name: percent, type: int}

  - type: combine
    name: rated
    input: {line: rows, rate: table}
    config:
      where: line.category == rate.category
      match: first
      on_miss: error
      propagate_ck: driver
      cxl: |
        emit invoice = line.invoice
        emit category = line.category
        emit qty = line.qty
        emit cents = line.cents
        emit percent = rate.percent

  - type: transform
    name: taxed
    input: rated
    config:
      cxl: emit percent = if category == $config.exempt then 0 else percent
