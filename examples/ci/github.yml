# As .github/workflows/voice.yml. Write the repository that you have ringtest from, and a commit of it.
name: Voice agent
on: pull_request
permissions: {contents: read}
jobs:
  call:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - uses: OWNER/ringtest@COMMIT
        with:
          server: https://ringtest.example.com
          token: ${{ secrets.RINGTEST_API_TOKEN }}
          target: preview
          vars: pr=${{ github.event.number }}
          scenarios: |
            smoke
            scenarios/
          thresholds: "response_latency_ms: max<1500"
      - uses: actions/upload-artifact@v4
        if: always()
        with: {name: calls, path: ringtest-results}
