- id: clinker-check
  name: clinker check
  description: Checks Clinker pipelines, and those that use a changed module, schema file or composition.
  entry: clinker-lsp check --strict --only-pipelines
  language: python
  stages: [pre-commit, pre-merge-commit, pre-push, manual]
  minimum_pre_commit_version: "3.2.0"
  files: '(\.ya?ml|\.cxl|(^|/)clinker[^/]*\.toml)$'
  # One process sees every changed file, so a pipeline that uses several of them is reported once.
  require_serial: true

- id: clinker-test
  name: clinker test
  description: Runs the fixture tests of Clinker pipelines.
  entry: clinker-lsp test
  language: python
  stages: [pre-commit, pre-merge-commit, pre-push, manual]
  minimum_pre_commit_version: "3.2.0"
  # A fixture can be a file of any name.
  always_run: true
  pass_filenames: false
