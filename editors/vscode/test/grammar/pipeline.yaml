#~ SYNTAX TEST "source.yaml" "CXL in YAML"
nodes:
  - type: transform
    config:
      cxl: |
        emit total = qty * 2
#~      ^^^^ meta.embedded.block.cxl keyword.control.cxl

        filter total > 0
#~      ^^^^^^ keyword.control.cxl
      after: emit
#~    ^^^^^ entity.name.tag.yaml
#~           ^^^^ - keyword.control.cxl
  - config:
      first: 1
      cxl: >- # why
#~            ^^^^^ comment.line.number-sign.yaml
        emit a = 1
#~      ^^^^ keyword.control.cxl
  - config: { cxl: "emit a = \"x\" # why", name: n }
#~                  ^^^^ keyword.control.cxl
#~                           ^^^^^ string.quoted.cxl
#~                                         ^^^^ entity.name.tag.yaml
  - drop_group_when: count(*) > 3 # why
#~                   ^^^^^ entity.name.function.cxl
#~                                ^^^^^ comment.line.number-sign.yaml
  - drop_group_when: 'max(s) == ''a'''
#~                    ^^^ entity.name.function.cxl
#~                              ^^^^^ string.quoted.cxl
tasks:
  - when: not done
#~        ^^^^^^^^ - meta.embedded.inline.cxl
