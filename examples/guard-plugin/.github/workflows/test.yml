name: Test the plugin

on:
  push:
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      - run: npm install -g @anthropic-ai/claude-code@2.1.358
      # Watchbill is not on PyPI. Set this repository variable to its git address and a commit.
      - run: pip install pytest "git+$WATCHBILL_SOURCE"
        env:
          WATCHBILL_SOURCE: ${{ vars.WATCHBILL_SOURCE }}

      - name: On the scripted model, with no key
        run: pytest

      - name: On a real model, when started by hand
        if: github.event_name == 'workflow_dispatch'
        run: pytest -m watchbill_live --watchbill-live --watchbill-max-cost 1
        env:
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
          CLAUDE_CODE_OAUTH_TOKEN: ${{ secrets.CLAUDE_CODE_OAUTH_TOKEN }}
