site_name: personsearch
strict: true
use_directory_urls: false
exclude_docs: tools/

theme:
  name: material
  font: false # the site asks no other host for anything
  features: [navigation.sections, content.code.copy]
  palette:
    - { media: "(prefers-color-scheme: light)", scheme: default, primary: indigo }
    - { media: "(prefers-color-scheme: dark)", scheme: slate, primary: indigo }

markdown_extensions: [pymdownx.highlight, pymdownx.superfences]

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          options:
            extensions: [docs/tools/docstrings.py]
            docstring_style: null
            heading_level: 3
            members_order: source
            merge_init_into_class: true
            separate_signature: true
            show_bases: false
            show_root_full_path: false
            show_root_heading: true
            show_source: false
            filters: ["!^_"]

nav:
  - README.md
  - Guides: [guides/find-people.md, guides/teach.md, guides/tune.md, guides/study.md]
  - Understanding: [how-it-works.md, glossary.md, method.md, identity.md, measurements.md]
  - Your archive: [indexing.md, formats.md, privacy.md, people.md, handing-over.md]
  - Pages and notebooks: [dashboards.md, course.md, searching.md, widgets.md]
  - Research: [datasets.md, experiments.md, own-features.md]
  - Reference: [reference/python.md, reference/command-line.md, architecture.md]
