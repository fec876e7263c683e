# Close the gaps in each flat's rental history, then set the restless flats aside for review.
pipeline:
  name: backfill

nodes:
  - type: source
    name: leases
    config:
      name: leases
      type: csv
      path: data/leases.csv
      schema:
        - { name: flat, type: string }
        - { name: tenant, type: string }
        - { name: moved_in, type: date }
        - { name: idle_days, type: int }
        - { name: rent, type: int }

  - type: reshape
    name: fill_gaps
    input: leases
    config:
      partition_by: [flat]
      order_by:
        - { field: moved_in, order: asc }
      rules:
        - name: long_vacancy
          when: "idle_days > 30"
          mutate:
            set:
              idle_days: "0"
          synthesize:
            copy_from: trigger
            overrides:
              tenant: "'(vacant)'"
              moved_in: "moved_in.add_days(-idle_days)"
              rent: "0"

  - type: cull
    name: screen
    input: fill_gaps
    config:
      partition_by: [flat]
      removed_to: review
      rules:
        - name: high_turnover
          drop_group_when: "count(*) > 3"

  - type: sink
    name: history
    input: screen
    config: { name: history, type: csv, path: output/history.csv }

  - type: sink
    name: to_review
    input: screen.review
    config: { name: to_review, type: csv, path: output/to_review.csv }
