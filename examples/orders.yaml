# Price each order, look up its customer, and total the large orders by region.
pipeline:
  name: orders
  vars:
    large: { type: float, default: 200.0 }

nodes:
  - type: source
    name: orders
    config:
      name: orders
      type: csv
      path: data/orders.csv
      schema:
        - { name: order_id, type: string }
        - { name: customer_id, type: string }
        - { name: quantity, type: int }
        - { name: unit_price, type: float }
        - { name: status, type: string }

  - type: source
    name: customers
    config:
      name: customers
      type: json
      path: data/customers.json
      schema:
        - { name: customer_id, type: string }
        - { name: region, type: string }

  - type: transform
    name: priced
    input: orders
    config:
      cxl: |
        filter status.lower() != "cancelled"
        emit total = quantity * unit_price

  - type: combine
    name: located
    input:
      o: priced
      c: customers
    config:
      where: "o.customer_id == c.customer_id"
      on_miss: skip
      propagate_ck: driver
      cxl: |
        emit order_id = o.order_id
        emit region = c.region
        emit total = o.total

  - type: route
    name: by_size
    input: located
    config:
      conditions:
        large: "total >= $vars.large"
      default: small

  - type: aggregate
    name: by_region
    input: by_size.large
    config:
      group_by: [region]
      cxl: |
        emit orders = count(*)
        emit revenue = sum(total)

  - type: sink
    name: totals
    input: by_region
    config:
      name: totals
      type: csv
      path: output/large_by_region.csv
      sort_order: [region]

  - type: sink
    name: small_orders
    input: by_size.small
    config: { name: small_orders, type: json, path: output/small_orders.json }
