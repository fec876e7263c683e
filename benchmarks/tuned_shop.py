"""The shop pipeline as a Python programmer would tune it: a yardstick for `run`."""

import csv
import gc
from collections import defaultdict
from collections.abc import Iterator
from datetime import date
from functools import cache
from math import floor
from operator import itemgetter
from pathlib import Path

# As it is written, with every cell but the quantity already a text.
Order = tuple[str, str, str, int, str, str, str, str, str, str, str]

HEADER = "order_id customer_id day qty coupon country rebate amount net total shipping"
COUPONS = {"STAFF": 0.3, "SPRING": 0.1}
TAXES = {"DE": 0.19, "FR": 0.2, "CH": 0.081}


def read(name: str) -> Iterator[list[str]]:
    reader = csv.reader(open(f"data/{name}.csv", encoding="utf-8", newline=""))  # noqa: SIM115
    next(reader)
    return reader


def write(name: str, header: str, rows: list[Order] | list[tuple[str, int, int]]) -> None:
    with open(f"tuned/{name}.csv", "w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(header.split())
        writer.writerows(rows)


def orders_by_customer() -> dict[str, list[Order]]:
    customers = {customer: (country, float(rebate)) for customer, country, rebate in read("customers")}
    prices = {product: float(price) for product, price in read("products")}
    # Days and rebates are few, so each is checked or printed once. ISO dates sort as texts.
    # The sums of money are too many: a cache of them is slower than printing each.
    day_text = cache(lambda text: date.fromisoformat(text).isoformat())
    rebate_text = cache(lambda number: repr(number).removesuffix(".0"))
    buyer_of, price_of, off_of, tax_of = customers.get, prices.get, COUPONS.get, TAXES.get
    groups: dict[str, list[Order]] = defaultdict(list)
    for order, customer, product, day, quantity, coupon, status in read("orders"):
        day, qty = day_text(day), int(quantity)
        if status == "cancelled" or not (buyer := buyer_of(customer)) or (price := price_of(product)) is None:
            continue
        country, rebate = buyer
        coupon = coupon.upper()
        amount = qty * price
        # Clinker rounds a half away from zero, which `round` does not.
        cents = amount * (1.0 - off_of(coupon, rebate)) * 100.0
        net = (floor(cents + 0.5) if cents >= 0.0 else -floor(0.5 - cents)) / 100.0
        cents = net * (1.0 + tax_of(country, 0.0)) * 100.0
        total = (floor(cents + 0.5) if cents >= 0.0 else -floor(0.5 - cents)) / 100.0
        shipping = "120" if qty > 400 else "0" if net >= 50.0 else "4.9"
        groups[customer].append((
            order, customer, day, qty, coupon, country,
            rebate_text(rebate), repr(amount).removesuffix(".0"),
            repr(net).removesuffix(".0"), repr(total).removesuffix(".0"), shipping,
        ))  # fmt: skip
    return groups


def main() -> None:
    gc.disable()
    eu: list[Order] = []
    abroad: list[Order] = []
    review: list[Order] = []
    counts: dict[str, int] = defaultdict(int)
    items: dict[str, int] = defaultdict(int)
    by_day, qty_of = itemgetter(2, 0), itemgetter(3)
    for group in orders_by_customer().values():
        group.sort(key=by_day)
        if len(group) > 8:
            review += group
            continue
        # All the orders of a customer have one country.
        country = group[0][5]
        (eu if country == "DE" or country == "FR" else abroad).extend(group)
        counts[country] += len(group)
        items[country] += sum(map(qty_of, group))
    Path("tuned").mkdir(exist_ok=True)
    for name, rows in (("eu", eu), ("abroad", abroad), ("review", review)):
        write(name, HEADER, rows)
    write("totals", "country orders items", [(one, counts[one], items[one]) for one in sorted(counts)])


if __name__ == "__main__":
    main()
