- id: lspgate
  name: lspgate gate check
  description: Blocks a commit that brings in a type error or breaks a rule.
  entry: lspgate gate check
  language: python
  # The gate finds the changed files itself, and also checks the files that depend on them.
  pass_filenames: false
  always_run: true
