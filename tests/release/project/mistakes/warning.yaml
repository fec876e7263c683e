pipeline:
  name: warning

nodes:
  - type: source
    name: depots
    config: { name: depots, type: json, path: depots.json, schema: [{ name: town, type: string }] }

  - type: sink
    name: loud
    input: depots
    config: { name: quiet, type: csv, path: loud.csv }
