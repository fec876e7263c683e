pipeline:
  name: errors

nodes:
  - type: source
    name: depots
    config: { name: depots, type: json, path: depots.json, schema: [{ name: town, type: string }] }

  - type: transform
    name: loud
    input: depots
    config: { cxl: emit town = twon.upper() }

  - type: sink
    name: loud
    input: depots
    config: { name: loud, type: csv, path: loud.csv }
