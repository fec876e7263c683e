# A slowly changing dimension, type 2: a price change closes the current row and opens a new one.
pipeline:
  name: scd2

nodes:
  - type: source
    name: tariffs
    config:
      name: tariffs
      type: csv
      path: data/tariffs.csv
      schema:
        - { name: sku, type: string }
        - { name: price, type: decimal }
        - { name: valid_from, type: date }
        - { name: valid_to, type: { nullable: date } }
        - { name: new_price, type: { nullable: decimal } }
        - { name: changes_on, type: { nullable: date } }

  - type: reshape
    name: split_versions
    input: tariffs
    config:
      partition_by: [sku]
      order_by:
        - { field: valid_from, order: asc }
      rules:
        - name: price_change
          when: "not changes_on.is_null()"
          mutate:
            set:
              valid_to: "changes_on.add_days(-1)"
          synthesize:
            copy_from: none
            overrides:
              sku: "sku"
              price: "new_price ?? price"
              valid_from: "changes_on ?? valid_from"
              valid_to: "null"
              new_price: "null"
              changes_on: "null"

  - type: transform
    name: mark_current
    input: split_versions
    config:
      cxl: |
        emit is_current = valid_to.is_null()

  - type: sink
    name: dimension
    input: mark_current
    config:
      name: dimension
      type: csv
      path: output/tariff_versions.csv
      exclude: [new_price, changes_on]
