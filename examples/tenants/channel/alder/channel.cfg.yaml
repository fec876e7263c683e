channel:
  name: tenant.alder
  targets: [billing.invoices]

labels: {plan: retail}
