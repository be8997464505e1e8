# Fails a pull request that makes a benchmark of reckon.ini slower or bigger.
# Copy this file to .github/workflows/reckon.yml.
name: reckon

on: pull_request

permissions:
  contents: read

env:
  # SET THESE: the public repository that holds reckon (OWNER/NAME), and a tag or commit of it.
  # Define the two repository variables, or write the values here.
  RECKON_REPOSITORY: ${{ vars.RECKON_REPOSITORY }}
  RECKON_REF: ${{ vars.RECKON_REF }}

concurrency:
  group: reckon-${{ github.ref }}
  cancel-in-progress: true

defaults:
  run:
    shell: bash

jobs:
  check:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      # Without a name, the checkout below would take this project for reckon.
      - name: Require the source of reckon
        if: env.RECKON_REPOSITORY == '' || env.RECKON_REF == ''
        run: |
          echo '::error::Set RECKON_REPOSITORY and RECKON_REF; see the top of the workflow file.'
          exit 2

      - name: Check out reckon
        uses: actions/checkout@v6
        with:
          repository: ${{ env.RECKON_REPOSITORY }}
          ref: ${{ env.RECKON_REF }}
          path: reckon
          persist-credentials: false

      - name: Build reckon
        run: |
          make -C reckon install PREFIX="$RUNNER_TEMP/reckon"
          echo "$RUNNER_TEMP/reckon/bin" >>"$GITHUB_PATH"

      # This is the pull request merged into its base, so the base is the first parent.
      - name: Check out the project
        uses: actions/checkout@v6
        with:
          path: project
          fetch-depth: 2
          persist-credentials: false

      # Install what the project's build needs here.

      # Exit status 1 is a regression, and 2 a benchmark that could not be measured.
      - name: Compare with the base
        id: check
        working-directory: project
        run: reckon check 'HEAD^1' -o "$GITHUB_WORKSPACE/results"

      # `gate` repeats the exit status, which has already decided the job.
      - name: Write the reports
        if: ${{ !cancelled() && steps.check.outcome != 'skipped' }}
        run: |
          mkdir -p results
          reckon gate results/old results/new --format markdown >>"$GITHUB_STEP_SUMMARY" || true
          reckon gate results/old results/new --source project --format junit --html results/report.html >results/junit.xml || true

      - name: Keep the profiles and the reports
        if: ${{ !cancelled() && steps.check.outcome != 'skipped' }}
        uses: actions/upload-artifact@v6
        with:
          name: reckon-results
          path: results
