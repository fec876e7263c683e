pipeline:
  name: parcels

error_handling:
  strategy: continue
  dlq: { path: output/rejected.csv }

nodes:
  - type: source
    name: parcels
    config:
      name: parcels
      type: csv
      path: data/parcels.csv
      schema:
        - { name: depot, type: string }
        - { name: sent, type: date }
        - { name: grams, type: int }
        - { name: items, type: int }
        - { name: fee, type: decimal }

  - type: transform
    name: weighed
    input: parcels
    config:
      cxl: |
        emit each_item = grams / items
        emit kilos = grams / 1000.0
        emit heavy = grams > ${HEAVY:-2000}
        emit note = if items > 1 then "several" else null
        emit due = sent.format_date("%F 17:30").to_datetime("%F %R")
        emit serial = 9007199254740993

  - type: reshape
    name: capped
    input: weighed
    config:
      partition_by: [depot]
      rules:
        - name: bulk
          when: "items > 3"
          mutate:
            set: { items: "3" }

  - type: cull
    name: screen
    input: capped
    config:
      partition_by: [depot]
      removed_to: busy
      rules:
        - { name: crowded, drop_group_when: "count(*) > 2" }

  - type: sink
    name: calm_depots
    input: screen
    config: { name: calm_depots, type: csv, path: output/calm.csv }

  - type: sink
    name: busy_depots
    input: screen.busy
    config: { name: busy_depots, type: json, path: output/busy.json }
