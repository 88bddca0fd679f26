site_name: navkit
use_directory_urls: false # so that the pages open from a folder, without a server
theme:
  name: readthedocs
  highlightjs: false # it would be fetched
  navigation_depth: 3
exclude_docs: "*.py*"
validation:
  omitted_files: warn
  anchors: warn
markdown_extensions: [tables, fenced_code]
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [.]
          options:
            extensions: [docs/api_extension.py]
            filters: ["!^_", "!^(internal|pieces|facing|circles|capabilities|limits|planner|in_domain|airframe)$"]
            inherited_members: true
            merge_init_into_class: true
            show_attribute_values: false
            show_bases: false
            show_source: false
            show_root_toc_entry: false
            separate_signature: true
            docstring_section_style: list

nav:
  - Concepts and promises: index.md
  - Voxel size and tiers:
      - volumes.md
      - solid.md
  - Inputs and coordinates:
      - inputs.md
      - coordinates.md
  - Planning:
      - planning.md
      - queries.md
  - Vehicles:
      - vehicles.md
      - trajectories.md
      - fixed-wings.md
      - underwater.md
      - flows.md
      - ground.md
      - climbing.md
      - hybrid.md
  - Rules:
      - rules.md
      - fences.md
  - Missions:
      - missions.md
      - surveys.md
      - inspections.md
      - sorties.md
      - checking-missions.md
      - flight-model.md
  - Pictures and data:
      - pictures.md
      - arrays.md
      - curves.md
  - Large and changing worlds:
      - volume-files.md
      - navigator.md
      - clusters.md
  - Command line:
      - command-line.md
      - jobs.md
  - Reference:
      - api.md
      - limits.md
      - file-format.md
      - benchmarks.md
      - testing.md
      - architecture.md
