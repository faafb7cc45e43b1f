# Reviews the skills in each pull request. The label accept-breaking lets a breaking change pass.
name: __NAME__

# check and test run the pull request's own code, so never change this to pull_request_target or give it secrets.
on:
  pull_request:
    types: [opened, synchronize, reopened, labeled, unlabeled]
  # A pull request's cache serves only itself. That of the default branch serves them all, so name yours here.
  push:
    branches: [main, master]

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

env:
  # SET THIS to where skill-md comes from: git+https://HOST/OWNER/skill-md@COMMIT, or the URL of a wheel.
  # A package of that name on an index may be a stranger's.
  SKILL_MD_SOURCE: __SOURCE__

jobs:
  review:
    runs-on: ubuntu-latest
    timeout-minutes: 20
    defaults:
      run:
        shell: bash
        working-directory: __PROJECT__
    steps:
      - uses: actions/checkout@v6
        with:
          fetch-depth: 0 # diff reads the base from the history
          persist-credentials: false

      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"

      - name: Cache the routing model
        uses: actions/cache@v5
        with:
          path: ~/.cache/huggingface/hub
          key: skill-md-models-${{ hashFiles('**/config.yaml', '.github/workflows/skill-md*.yml') }}
          restore-keys: skill-md-models-

      - name: Install
        id: install
        run: |
          if [ -z "$SKILL_MD_SOURCE" ]; then
            echo "::error::Set SKILL_MD_SOURCE in this workflow's file to the URL that skill-md is installed from."
            exit 1
          fi
          python -m pip install "skill-md[multilingual] @ $SKILL_MD_SOURCE"
          if [ -f requirements.txt ]; then
            python -m pip install -r requirements.txt
          fi

      # Each step writes the summary first. Its second run annotates the lines and decides the result.
      - name: Check
        run: |
          skill-md check --format markdown >> "$GITHUB_STEP_SUMMARY" || [ $? = 1 ] ||
            echo "skill-md check could not run. See the log." >> "$GITHUB_STEP_SUMMARY"
          skill-md check --format github

      - name: Test
        if: ${{ !cancelled() && steps.install.outcome == 'success' }}
        run: |
          skill-md test --format markdown >> "$GITHUB_STEP_SUMMARY" || [ $? = 1 ] ||
            echo "skill-md test could not run. See the log." >> "$GITHUB_STEP_SUMMARY"
          skill-md test --format github

      - name: Diff
        if: ${{ !cancelled() && steps.install.outcome == 'success' && github.event_name == 'pull_request' }}
        env:
          # The checkout is the pull request merged into its base, so the first parent is that base.
          BASE: HEAD^1
          ACCEPT: ${{ contains(github.event.pull_request.labels.*.name, 'accept-breaking') && 'yes' || '' }}
        run: |
          skill-md diff "$BASE" ${ACCEPT:+--accept} --format markdown >> "$GITHUB_STEP_SUMMARY" || [ $? = 1 ] ||
            echo "skill-md diff could not run. See the log." >> "$GITHUB_STEP_SUMMARY"
          skill-md diff "$BASE" ${ACCEPT:+--accept} --format github
