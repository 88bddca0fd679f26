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
  - Terms and promises: index.md
  - Tutorials:
      - tutorials/voxelize.md
      - tutorials/fly.md
      - tutorials/survey.md
      - tutorials/inspect.md
      - tutorials/dive.md
      - tutorials/check.md
  - before-you-fly.md
  - Missions:
      - missions.md
      - surveys.md
      - inspections.md
      - sorties.md
      - fences.md
      - checking-missions.md
      - flight-model.md
      - pictures.md
  - Maps:
      - inputs.md
      - coordinates.md
      - volumes.md
      - solid.md
      - volume-files.md
      - navigator.md
  - Routes:
      - planning.md
      - rules.md
      - flows.md
      - curves.md
      - arrays.md
  - Vehicles:
      - vehicles.md
      - trajectories.md
      - fixed-wings.md
      - underwater.md
      - ground.md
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
