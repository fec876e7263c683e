"""Write a pipeline of ordinary size, with made-up data: `python -m tests.shop FOLDER [ROWS]`.

Three shuffled files of ROWS rows, in which every order has its customer and its product. The head of the
files holds no Swiss customer, no STAFF coupon, no bulk order and few whole groups. One customer's rebate
is 5, not 0.05.
"""

import random
import sys
from pathlib import Path

PIPELINE = """\
pipeline:
  name: shop
  memory: { limit: 2G }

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
        - { name: product_id, type: string }
        - { name: day, type: date }
        - { name: qty, type: int }
        - { name: coupon, type: string }
        - { name: status, type: string }

  - type: source
    name: customers
    config:
      name: customers
      type: csv
      path: data/customers.csv
      schema:
        - { name: customer_id, type: string }
        - { name: country, type: string }
        - { name: rebate, type: float }

  - type: source
    name: products
    config:
      name: products
      type: csv
      path: data/products.csv
      schema:
        - { name: product_id, type: string }
        - { name: price, type: float }

  - type: transform
    name: live
    input: orders
    config:
      cxl: |
        filter status != "cancelled"
        emit coupon = coupon.upper()

  - type: combine
    name: with_customer
    input: { o: live, c: customers }
    config:
      where: "o.customer_id == c.customer_id"
      on_miss: skip
      propagate_ck: driver
      cxl: |
        emit order_id = o.order_id
        emit customer_id = o.customer_id
        emit product_id = o.product_id
        emit day = o.day
        emit qty = o.qty
        emit coupon = o.coupon
        emit country = c.country
        emit rebate = c.rebate

  - type: combine
    name: with_product
    input: { o: with_customer, p: products }
    config:
      where: "o.product_id == p.product_id"
      on_miss: skip
      propagate_ck: driver
      cxl: |
        emit order_id = o.order_id
        emit customer_id = o.customer_id
        emit day = o.day
        emit qty = o.qty
        emit coupon = o.coupon
        emit country = o.country
        emit rebate = o.rebate
        emit amount = o.qty * p.price

  - type: transform
    name: discounted
    input: with_product
    config:
      cxl: |
        let off = if coupon == "STAFF" then 0.3 else if coupon == "SPRING" then 0.1 else rebate
        emit net = (amount * (1.0 - off)).round(2)

  - type: transform
    name: taxed
    input: discounted
    config:
      cxl: |
        let rate = match country { "DE" => 0.19, "FR" => 0.2, "CH" => 0.081, _ => 0.0 }
        emit total = (net * (1.0 + rate)).round(2)
        emit shipping = if net >= 50.0 then 0.0 else 4.9

  - type: reshape
    name: bulk
    input: taxed
    config:
      partition_by: [customer_id]
      order_by:
        - { field: day, order: asc }
        - { field: order_id, order: asc }
      rules:
        - name: freight
          when: "qty > 400"
          mutate:
            set: { shipping: "120.0" }

  - type: cull
    name: screen
    input: bulk
    config:
      partition_by: [customer_id]
      removed_to: review
      rules:
        - name: too_many_orders
          drop_group_when: "count(*) > 8"

  - type: route
    name: by_market
    input: screen
    config:
      conditions:
        eu: "country == \\"DE\\" or country == \\"FR\\""
      default: abroad

  - type: aggregate
    name: by_country
    input: screen
    config:
      group_by: [country]
      cxl: |
        emit orders = count(*)
        emit items = sum(qty)

  - type: sink
    name: eu_orders
    input: by_market.eu
    config: { name: eu_orders, type: csv, path: out/eu.csv }

  - type: sink
    name: other_orders
    input: by_market.abroad
    config: { name: other_orders, type: csv, path: out/abroad.csv }

  - type: sink
    name: to_review
    input: screen.review
    config: { name: to_review, type: csv, path: out/review.csv }

  - type: sink
    name: totals
    input: by_country
    config: { name: totals, type: csv, path: out/totals.csv, sort_order: [country] }
"""


def write(folder: Path, rows: int = 200_000, seed: int = 1) -> Path:
    """Returns the pipeline's file."""
    pick = random.Random(seed)
    buyers = rows // 3
    buyer_of = [pick.randrange(buyers) for _ in range(rows)]
    late = sorted(set(buyer_of[rows // 2 :]) - set(buyer_of[: rows // 10]))
    swiss, mistyped = set(late[1::400]), late[len(late) // 2]

    def order(n: int) -> str:
        rare = n > rows // 2
        qty = 450 if rare and n % 9_001 == 0 else pick.randint(1, 9)
        coupon = "staff" if rare and n % 7_001 == 0 else pick.choice(["none", "none", "none", "spring"])
        if buyer_of[n] == mistyped:
            coupon = "none"
        day = f"2025-{pick.randint(1, 12):02}-{pick.randint(1, 28):02}"
        status = "cancelled" if n % 20 == 7 else "paid"
        return f"O{n:07},C{buyer_of[n]:07},P{pick.randrange(rows):07},{day},{qty},{coupon},{status}"

    def customer(n: int) -> str:
        country = "CH" if n in swiss else pick.choice(["DE", "FR", "US"])
        return f"C{n:07},DE,5" if n == mistyped else f"C{n:07},{country},{pick.choice(['0', '0.02', '0.05'])}"

    def product(n: int) -> str:
        return f"P{n:07},{pick.randint(100, 9000) / 100}"

    tables = {
        "orders": ["order_id,customer_id,product_id,day,qty,coupon,status", *map(order, range(rows))],
        "customers": ["customer_id,country,rebate", *map(customer, pick.sample(range(rows), rows))],
        "products": ["product_id,price", *map(product, pick.sample(range(rows), rows))],
    }
    for name in ("data", "out"):
        (folder / name).mkdir(parents=True, exist_ok=True)
    for name, lines in tables.items():
        (folder / "data" / f"{name}.csv").write_text("\n".join(lines) + "\n")
    (folder / "shop.yaml").write_text(PIPELINE)
    return folder / "shop.yaml"


if __name__ == "__main__":
    print(write(Path(sys.argv[1]), *map(int, sys.argv[2:3])))
