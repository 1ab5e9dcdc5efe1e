site_name: lungsig
site_description: Find lung-cancer gene signatures, validate them without leaks, and serve the winners.
copyright: lungsig is research software, not a medical device.
site_dir: build/site
strict: true
validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

theme:
  name: material
  font: false  # web fonts would come from another host
  palette: {primary: blue grey}
  features: [navigation.sections, navigation.footer, content.code.copy]
extra_css: [style.css]

markdown_extensions:
  - pymdownx.highlight
  - pymdownx.superfences
  - toc: {permalink: true, toc_depth: 2}

hooks: [scripts/reference_pages.py]
watch: [src]
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            docstring_style: numpy
            docstring_section_style: list
            inherited_members: true
            members_order: source
            filters: ["!^_", "!^(freeze|learn|training_masks|used_positions)$"]  # these serve the engine
            merge_init_into_class: true
            separate_signature: true
            show_bases: false
            show_root_heading: true
            show_root_full_path: false
            show_source: false

nav:
  - Home: index.md
  - Tutorial: tutorial.md
  - How do I…:
      - Install lungsig: installing.md
      - Add my own cohort: adding.md
      - Download public cohorts: fetch.md
      - Know how many patients I need: power.md
      - Find a signature for a paper: signature-paper.md
      - Train on several cohorts: cohorts.md
      - Test an existing signature: evaluate.md
      - Read the report: report.md
      - Score new patients: serving.md
      - Share a model: export.md
      - Move to qPCR or NanoString: assays.md
      - Work in Python: python.md
      - Look after a workspace: operations.md
      - Run on a schedule: schedules.md
      - Use a cluster: clusters.md
      - Work in a team: teams.md
  - The five studies:
      - Overview and findings: studies.md
      - Prognosis: prognosis.md
      - Benefit of chemotherapy: benefit.md
      - Risk-based advice: risk-based.md
      - Stage: stage.md
      - Recurrence: recurrence.md
      - Hybrid: hybrid.md
  - How it works:
      - Why trust the results: trust.md
      - Evaluation and the gate: evaluation.md
      - Missing values and endpoints: clinical-data.md
      - Data checks and versions: validation.md
      - The atlas: atlas.md
      - The estimators' methods: estimators.md
      - Architecture: architecture.md
  - Reference:
      - Commands: commands.md
      - Settings: settings.md
      - Clinical files: input-formats.md
      - Expression files: expression-files.md
      - Signatures and gene lists: library.md
      - Python API: api.md
      - Learners: api-learners.md
      - Selectors: api-selectors.md
      - Glossary: glossary.md
  - Benchmarks: benchmarks.md
