pipeline:
  name: depots

nodes:
  - type: source
    name: depots
    config:
      name: depots
      type: json
      path: data/depots.json
      schema:
        - { name: town, type: string, trim: true }
        - { name: docks, type: int }

  - type: transform
    name: split
    input: depots
    config:
      cxl: |
        emit words = town.split(" ")
        emit share = 100.0 / docks

  - type: sink
    name: listed
    input: split
    config: { name: listed, type: json, path: output/depots.json }
