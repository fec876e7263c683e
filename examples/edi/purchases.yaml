# X12 purchase orders (850): each segment is a row, and each order becomes one line of a CSV file.
pipeline:
  name: purchases

nodes:
  - type: source
    name: segments
    config:
      name: segments
      type: x12
      path: purchases.x12
      envelope:
        sections:
          interchange:
            extract: { segment: ISA }
            fields: { e06: string }
      on_unmapped: { mode: drop }
      schema:
        - { name: seg_id, type: string }
        - { name: set_ref, type: string }
        - { name: e02, type: { nullable: string } }
        - { name: e03, type: { nullable: string } }
        - { name: e04, type: { nullable: string } }

  # What an element means depends on its segment: `e03` is the order's number only in BEG.
  - type: transform
    name: named
    input: segments
    config:
      cxl: |
        emit buyer = $doc.interchange.e06.trim()
        emit order = if seg_id == "BEG" then e03 else null
        emit ship_to = if seg_id == "N1" then e02 else null
        emit amount = if seg_id == "PO1" then e02.to_decimal() * e04.to_decimal() else null

  - type: aggregate
    name: totals
    input: named
    config:
      group_by: [buyer, set_ref]
      cxl: |
        emit order = max(order)
        emit ship_to = max(ship_to)
        emit total = sum(amount)

  - type: sink
    name: order_totals
    input: totals
    config:
      name: order_totals
      type: csv
      path: output/order_totals.csv
