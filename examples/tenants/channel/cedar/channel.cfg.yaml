channel:
  name: tenant.cedar
  targets: [billing.invoices]

labels: {plan: wholesale}
