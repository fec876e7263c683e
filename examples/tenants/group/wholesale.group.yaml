# Tenants on the wholesale plan take a tenth off a line of ten or more.
group:
  name: wholesale
  targets: {pipelines: [billing.invoices]}
  match: plan == "wholesale"

overrides:
  - op: add
    after: priced
    node:
      type: transform
      name: discounted
      input: priced
      config:
        cxl: emit net = if qty >= 10 then net * 9 / 10 else net
