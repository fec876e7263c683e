channel:
  name: tenant.birch
  targets: [billing.invoices]

labels: {plan: wholesale}

vars:
  static:
    currency: {type: string, default: CHF}
