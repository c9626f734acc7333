name: celery-queue-lint
description: Reports what a change does to Celery queues, and what it breaks for queued messages.
branding: {icon: list, color: green}

inputs:
  against:
    description: The branch or commit to compare with. By default, the base of the pull request.
    default: ""
  path:
    description: The project's folder. By default, every project in the repository.
    default: ""
  fail-on:
    description: "The least severity that fails: error, warning or convention."
    default: ""
  python-version:
    description: The Python that runs the linter. The job's own is left as it is.
    default: "3.12"

runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v5
      with:
        python-version: ${{ inputs.python-version }}
        update-environment: false

    - name: Install celery-queue-lint
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
      run: |
        "$PYTHON" -m venv "$RUNNER_TEMP/celery-queue-lint"
        "$RUNNER_TEMP/celery-queue-lint/bin/python" -m pip install --quiet "$GITHUB_ACTION_PATH"

    # Inputs and branch names reach the script as variables, so that none is read as code.
    - name: Review the change
      shell: bash
      env:
        AGAINST: ${{ inputs.against }}
        PROJECT: ${{ inputs.path }}
        FAIL_ON: ${{ inputs.fail-on }}
        BEFORE: ${{ github.event.merge_group.base_sha || github.event.before }}
        DEFAULT_BRANCH: ${{ github.event.repository.default_branch }}
      run: |
        linter="$RUNNER_TEMP/celery-queue-lint/bin/celery-queue-lint"
        if [ -n "$AGAINST" ]; then
          ref=$AGAINST
        elif [ -n "${GITHUB_BASE_REF:-}" ]; then
          ref="origin/$GITHUB_BASE_REF"
        elif git cat-file -e "$BEFORE^{commit}" 2>/dev/null; then
          ref=$BEFORE
        elif [ "$(git rev-parse --is-shallow-repository)" = true ]; then
          # Here the default branch may be HEAD itself, and nothing would be compared.
          echo "::error::This clone is shallow; give actions/checkout fetch-depth: 0"
          exit 2
        else
          ref="origin/$DEFAULT_BRANCH"
        fi
        cd -- "${PROJECT:-.}"
        status=0
        "$linter" check --against="$ref" --format github ${FAIL_ON:+"--fail-on=$FAIL_ON"} || status=$?
        if [ "$status" -le 1 ]; then
          "$linter" diff "$ref" --format markdown >> "$GITHUB_STEP_SUMMARY"
        fi
        exit "$status"
