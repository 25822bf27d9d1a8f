# ruff comes from the package index, at the version in constraints.txt, so nothing is cloned.
repos:
  - repo: local
    hooks:
      - id: ruff-check
        name: ruff check
        entry: ruff check --force-exclude --fix
        language: python
        additional_dependencies: &ruff [ruff==0.17.8]
        types: [python]
      - id: ruff-format
        name: ruff format
        entry: ruff format --force-exclude
        language: python
        additional_dependencies: *ruff
        types_or: [python, markdown]
